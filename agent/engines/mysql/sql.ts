import { escape, escapeId } from "mysql2/promise";

/** A value as an SQL literal. Right for the empty `sql_mode` of a `Session`. */
export const literal = (value: string | number): string => escape(value);

export const identifier = (name: string): string => escapeId(name, true);
