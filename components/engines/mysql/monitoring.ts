import type { MysqlSpec } from "../../../agent/contract/mysql";
import type { ProxySpec } from "../../../agent/contract/mysql-proxy";
import type { UnstampedSpec } from "../../model/engine";
import { type Alert, byPod, type Panel, rate, type Series } from "../../model/monitoring";

function proxyAlerts(of: Series, { pods }: ProxySpec): Alert[] {
    const routing = `(count(${of("haproxy_backend_active_servers", 'proxy="writes"')} > 0) or vector(0))`;
    return [
        {
            name: "NoProxy",
            severity: "critical",
            expr: `${routing} < 1`,
            for: "1m",
            summary: "has no proxy that leads to a primary.",
        },
        {
            name: "ProxyDown",
            severity: "warning",
            expr: `${routing} < ${pods.length}`,
            for: "5m",
            summary: `has {{ $value }} of ${pods.length} proxies leading to a primary.`,
        },
    ];
}

export function mysqlAlerts(of: Series, { maxLagSeconds, replicateFrom, proxy }: UnstampedSpec<MysqlSpec>): Alert[] {
    const ofSource: Alert[] = [
        {
            name: "SourceReplicationDown",
            severity: "critical",
            expr: `max(${of("quorate_source_replicating")}) < 1`,
            for: "2m",
            summary: "gets no transactions from its source.",
        },
        {
            name: "SourceLagging",
            severity: "warning",
            expr: `max(${of("quorate_source_lag_seconds")}) > ${maxLagSeconds}`,
            for: "5m",
            summary: "is {{ $value | humanizeDuration }} behind its source.",
        },
    ];
    return [
        {
            name: "MemberLagging",
            severity: "warning",
            expr: `max by (pod) (${of("quorate_replication_lag_seconds")}) > ${maxLagSeconds}`,
            for: "5m",
            summary: "has {{ $labels.pod }} {{ $value | humanizeDuration }} behind.",
        },
        ...(replicateFrom ? ofSource : []),
        ...(proxy ? proxyAlerts(of, proxy) : []),
    ];
}

export function mysqlPanels(of: Series): Panel[] {
    const status = (name: string, more?: string): string => of(`mysql_global_status_${name}`, more);
    const statements = status("commands_total", 'command=~"select|insert|update|delete"');
    return [
        ["Age of the shipped logs", "s", { shipped: `time() - max(${of("quorate_logs_shipped_timestamp_seconds")})` }],
        ["Statements", "ops", { "{{command}}": `sum by (command) (${rate(statements)})` }],
        ["Replication lag", "s", byPod(of("quorate_replication_lag_seconds"))],
        [
            "Connections",
            "short",
            { ...byPod(status("threads_connected")), limit: `min(${of("mysql_global_variables_max_connections")})` },
        ],
        ["Buffer pool misses", "ops", byPod(rate(status("innodb_buffer_pool_reads")))],
        ["Row lock waits", "ops", byPod(rate(status("innodb_row_lock_waits")))],
        ["Slow queries", "ops", byPod(rate(status("slow_queries")))],
    ];
}
