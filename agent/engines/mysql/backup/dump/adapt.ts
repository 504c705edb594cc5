// Respells what an older MySQL or MariaDB wrote and this server would not parse. No statement with rows comes here.
import { TerminalError } from "../../../../core/errors";
import type { Adaptations } from "./adaptations";
import { adaptTable } from "./adapt-table";
import { decoded, type Sql } from "./tokens";

/** Modes that MySQL 8 lacks, and that change no stored value. A mode that would is left for mysqld to reject. */
const formerModes =
    /^(NO_AUTO_CREATE_USER|NO_(FIELD|KEY|TABLE)_OPTIONS|MYSQL323|MYSQL40|IGNORE_BAD_TABLE_OPTIONS|TIME_ROUND_FRACTIONAL)$/i;

/** MySQL's nearest collation, for one that only MariaDB has. */
export function equivalentCollation(name: string): string | undefined {
    const uca = /^(?:([a-z0-9]+)_)?(?:uca|general)1400(?:_([a-z0-9]+?))??(?:_nopad)?_(ai_ci|as_ci|as_cs)$/.exec(name);
    if (uca) {
        const [, characterSet = "utf8mb4", language, sensitivity] = uca;
        if (!language && characterSet === "utf8mb4") return `utf8mb4_0900_${sensitivity}`;
        return sensitivity === "ai_ci" ? `${characterSet}_${language ?? "unicode_520"}_ci` : undefined;
    }
    if (!name.includes("_nopad_")) return undefined;
    // MySQL's 0900 collations do not pad either.
    if (name.startsWith("utf8mb4_")) return name.endsWith("_bin") ? "utf8mb4_0900_bin" : "utf8mb4_0900_ai_ci";
    return name.replace("_nopad_", "_");
}

function adaptCollations(sql: Sql, adaptations: Adaptations): void {
    for (const at of sql.find(/^(COLLATE|COLLATION_(CONNECTION|DATABASE|SERVER))$/)) {
        const index = sql.skip(at + 1, /^=$/);
        const name = sql.valueAt(index).toLowerCase();
        const equivalent = equivalentCollation(name);
        if (!equivalent) continue;
        sql.replace(index, index, equivalent);
        adaptations.add("Replaced MariaDB's collations", `${name} by ${equivalent}`);
    }
}

function adaptSet(sql: Sql, adaptations: Adaptations): void {
    for (const at of sql.find("STORAGE_ENGINE")) sql.replace(at, at, "default_storage_engine");
    for (const at of sql.find("SQL_MODE", "=")) {
        const modes = sql.valueAt(at + 2).split(",");
        const former = modes.filter((mode) => formerModes.test(mode));
        if (former.length === 0 || !modes.every((mode) => /^\w+$/.test(mode))) continue;
        sql.replace(at + 2, at + 2, `'${modes.filter((mode) => !former.includes(mode)).join(",")}'`);
        for (const mode of former) adaptations.add("Removed SQL modes that MySQL lacks", mode);
    }
}

/** The kind of object that a CREATE, ALTER or DROP is for, and the index of its name. */
export function objectOf(sql: Sql): { kind: string; at: number } | undefined {
    if (!sql.is(0, /^(CREATE|ALTER|DROP)$/)) return undefined;
    const kinds = /^(DATABASE|SCHEMA|TABLE|INDEX|VIEW|PROCEDURE|FUNCTION|TRIGGER|EVENT|SEQUENCE|PACKAGE|USER|ROLE)$/;
    // An account's name may be any of those words.
    const index = sql.find(kinds).find((at) => !sql.is(at - 1, /^[=@]$/));
    if (index === undefined) return undefined;
    const kind = sql.valueAt(index).toUpperCase().replace("SCHEMA", "DATABASE");
    return { kind, at: sql.skip(index + 1, /^(IF|NOT|EXISTS)$/) };
}

export function adapt(sql: Sql, adaptations: Adaptations): void {
    const { kind, at = 0 } = objectOf(sql) ?? {};
    const name = decoded(sql.valueAt(sql.is(at + 1, ".") ? at + 2 : at));
    if (kind === "SEQUENCE")
        throw new TerminalError(
            `${name} is a sequence, which MySQL lacks. Use AUTO_INCREMENT in its place, and dump again.`,
        );
    if (kind === "PACKAGE")
        throw new TerminalError("MySQL lacks packages. Make their routines plain ones, and dump again.");
    if (kind === "TABLE" && !sql.is(0, "DROP")) adaptTable(sql, at, name, adaptations);
    if (sql.is(0, "SET")) adaptSet(sql, adaptations);
    if (kind !== undefined || sql.is(0, "SET")) adaptCollations(sql, adaptations);
}
