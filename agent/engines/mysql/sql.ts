import { escape, escapeId } from "mysql2/promise";

/** A value as an SQL literal. Right for the empty `sql_mode` of a `Session`. */
export const literal = (value: string | number): string => escape(value);

export const identifier = (name: string): string => escapeId(name, true);

export const account = (user: string, host: string): string => `${literal(user)}@${literal(host)}`;

/** The data dictionary joins a definer's user and host with no quotes, and only the user may hold an @. */
export function definerOf(definer: string): { user: string; host: string } {
    const at = definer.lastIndexOf("@");
    return { user: definer.slice(0, at), host: definer.slice(at + 1) };
}

export const systemSchemas = ["mysql", "sys", "information_schema", "performance_schema"];

export const isUsersSchema = (column: string): string => `${column} NOT IN (${systemSchemas.map(literal).join(", ")})`;
