// Chooses the account that each loaded view, routine, trigger and event runs as.
import { mysqlDatabasePrivileges } from "../../../../contract/mysql";
import { fingerprint } from "../../../../core/fingerprint";
import { type Account, databasePattern } from "../../accounts";
import { type Session, unlimitedMs } from "../../port";
import { account, definerOf, identifier, systemSchemas } from "../../sql";
import type { Definer, StoredObject } from "./definition";

/**
 * A declared user with every privilege in those databases, since only a view's definer may alter it. The former
 * definer's namesake comes first, and then whoever can do the least elsewhere.
 */
function declaredDefiner(accounts: Account[], databases: string[], former: Definer): Definer | undefined {
    const able = accounts.filter(
        ({ grants }) =>
            grants !== "all" &&
            databases.every((database) =>
                mysqlDatabasePrivileges.every((needed) => grants[database]?.includes(needed)),
            ),
    );
    const reach = ({ name, grants, globalPrivileges = [] }: Account): number =>
        name === former.user ? 0 : Object.keys(grants).length + 1000 * globalPrivileges.length;
    const [best] = able.toSorted((a, b) => reach(a) - reach(b) || a.name.localeCompare(b.name));
    return best && { user: best.name, host: "%" };
}

/** An account that cannot log in, one for each set of privileges. */
const lockedDefiner = (grants: string[]): Definer => ({
    user: `quorate_definer_${fingerprint(grants.join("\n")).slice(0, 8)}`,
    host: "localhost",
});

/** The mysql schema holds the passwords' hashes, so only the named table of it is opened. */
function grantsForSystem([schema, name]: [string, string]): string[] {
    if (schema === "mysql") return [`SELECT ON mysql.${identifier(name)}`];
    // The views of sys read performance_schema as their caller.
    return ["SELECT ON performance_schema.*", ...(schema === "sys" ? ["SELECT, EXECUTE ON sys.*"] : [])];
}

export class Definers {
    private readonly made = new Set<string>();

    constructor(
        private readonly session: Session,
        private readonly accounts: Account[],
        private readonly wildcards: boolean,
        /** The accounts that may stay definers. */
        private readonly ordinary: string[],
    ) {}

    async choose(object: StoredObject, references: [string, string][]): Promise<Definer> {
        const former = definerOf(object.definer);
        const isDeclared = former.host === "%" && this.accounts.some(({ name }) => name === former.user);
        // The file made that account itself, and so knows what it needs.
        if (!isDeclared && this.ordinary.includes(object.definer)) return former;
        const system = references.filter(([database]) => systemSchemas.includes(database));
        const others = references.filter((reference) => !system.includes(reference)).map(([database]) => database);
        const databases = [...new Set([object.schemaName, ...others])].sort();
        const declared = system.length > 0 ? undefined : declaredDefiner(this.accounts, databases, former);
        return declared ?? this.locked(object, databases, system);
    }

    private async locked({ kind }: StoredObject, databases: string[], system: [string, string][]): Promise<Definer> {
        const privileges =
            kind === "VIEW" ? ["SELECT", "INSERT", "UPDATE", "DELETE", "EXECUTE"] : mysqlDatabasePrivileges;
        const grants = [
            ...databases.map(
                (name) => `${privileges.join(", ")} ON ${identifier(databasePattern(name, this.wildcards))}.*`,
            ),
            ...new Set(system.flatMap(grantsForSystem)),
        ];
        const definer = lockedDefiner(grants);
        const name = account(definer.user, definer.host);
        if (this.made.has(name)) return definer;
        this.made.add(name);
        await this.session.query(`CREATE USER IF NOT EXISTS ${name} ACCOUNT LOCK`, unlimitedMs);
        for (const grant of grants) await this.session.query(`GRANT ${grant} TO ${name}`, unlimitedMs);
        return definer;
    }
}
