// A view or trigger that a file uses while it loads needs its definer, whom the old server had and this one lacks.
import { type Session, unlimitedMs } from "../../port";
import { account, literal } from "../../sql";
import { decoded, type Sql } from "./tokens";

export class StandInDefiners {
    /** The user of each stand-in, by account. */
    private readonly users = new Map<string, string>();

    constructor(private readonly session: Session) {}

    async createFor(sql: Sql): Promise<void> {
        const [at] = sql.find("DEFINER", "=");
        if (at === undefined || sql.is(at + 2, "CURRENT_USER")) return;
        // A role of MariaDB's has no host.
        const [user, host] = [decoded(sql.valueAt(at + 2)), sql.is(at + 3, "@") ? decoded(sql.valueAt(at + 4)) : "%"];
        const name = account(user, host);
        const existing = `SELECT 1 FROM mysql.user WHERE User = ${literal(user)} AND Host = ${literal(host)}`;
        if (this.users.has(name) || (await this.session.query(existing)).length > 0) return;
        this.users.set(name, user);
        await this.session.query(`CREATE USER ${name} ACCOUNT LOCK`, unlimitedMs);
        await this.session.query(`GRANT ALL ON *.* TO ${name}`, unlimitedMs);
    }

    /** Drops the stand-ins for the accounts that the file's own statement is about. */
    giveWayTo(sql: Sql): Promise<void> {
        return this.drop((user) => sql.tokens.some(({ value }) => decoded(value) === user));
    }

    async drop(chosen: (user: string) => boolean = () => true): Promise<void> {
        for (const [name, user] of this.users) {
            if (!chosen(user)) continue;
            await this.session.query(`DROP USER ${name}`, unlimitedMs);
            this.users.delete(name);
        }
    }
}
