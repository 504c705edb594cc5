// mysqld's status and variables under mysqld_exporter's names, so that dashboards made for it keep working.
import type { Sample } from "../../core/exposition";
import type { Session } from "./port";

export interface Variable {
    Variable_name: string;
    Value: string;
}

/** Status variables that become one metric, with the rest of their name as a label. The first match counts. */
const families: [pattern: RegExp, metric: string, label?: string][] = [
    [/^com_(.+)/, "commands_total", "command"],
    [/^handler_(.+)/, "handlers_total", "handler"],
    [/^connection_errors_(.+)/, "connection_errors_total", "error"],
    [/^innodb_buffer_pool_pages_(data|free|misc|old)$/, "buffer_pool_pages", "state"],
    [/^innodb_buffer_pool_pages_dirty$/, "buffer_pool_dirty_pages"],
    [/^innodb_buffer_pool_pages_(?!total)(.+)/, "buffer_pool_page_changes_total", "operation"],
    [/^innodb_rows_(.+)/, "innodb_row_ops_total", "operation"],
    [/^performance_schema_(.+)/, "performance_schema_lost_total", "instrumentation"],
];

function valueOf(text: string): number | boolean {
    if (/^(ON|YES|OFF|NO)$/.test(text)) return /^(ON|YES)$/.test(text);
    return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : NaN;
}

const keyOf = (name: string): string => name.toLowerCase().replace(/\W/g, "_");

export function statusSample({ Variable_name, Value }: Variable): Sample {
    const key = keyOf(Variable_name);
    const [pattern, metric = key, label] = families.find(([candidate]) => candidate.test(key)) ?? [];
    const labels = label ? { [label]: pattern?.exec(key)?.[1] ?? "" } : undefined;
    return { name: `mysql_global_status_${metric}`, labels, value: valueOf(Value) };
}

export function variableSample({ Variable_name, Value }: Variable): Sample {
    if (Variable_name === "version") return { name: "mysql_version_info", labels: { version: Value }, value: 1 };
    return { name: `mysql_global_variables_${keyOf(Variable_name)}`, value: valueOf(Value) };
}

export async function serverMetrics(session: Session): Promise<Sample[]> {
    try {
        const status = await session.query<Variable>("SHOW GLOBAL STATUS", 3000);
        const variables = await session.query<Variable>("SHOW GLOBAL VARIABLES", 3000);
        return [{ name: "mysql_up", value: 1 }, ...status.map(statusSample), ...variables.map(variableSample)];
    } catch {
        return [{ name: "mysql_up", value: 0 }];
    }
}
