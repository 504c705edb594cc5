import type { EngineName } from "../../agent/description";
import { checksum } from "../cluster/checksum";
import { type Series, seriesOf } from "./series";

/** A title, one of Grafana's units, and a query for each legend. */
type Panel = [title: string, unit: string, queries: Record<string, string>];

const byPod = (query: string): Record<string, string> => ({ "{{pod}}": query });
const rate = (series: string): string => `rate(${series}[$__rate_interval])`;

function memberPanels(of: Series): Panel[] {
    const age = (event: string): string => `time() - max(${of(`quorate_${event}_timestamp_seconds`)})`;
    return [
        [
            "Members",
            "short",
            { serving: `sum(${of("quorate_member_serving")})`, voters: `max(${of("quorate_cluster_voters")})` },
        ],
        ["Leader", "short", byPod(of("quorate_member_leader"))],
        [
            "Volume used",
            "percentunit",
            byPod(`1 - ${of("quorate_volume_free_bytes")} / ${of("quorate_volume_size_bytes")}`),
        ],
        [
            "Certificates' time left",
            "s",
            { "{{secret}}": `min by (secret) (${of("quorate_certificate_expiry_timestamp_seconds")}) - time()` },
        ],
        ["Age of the last backup", "s", { taken: age("last_backup"), verified: age("last_verified_backup") }],
    ];
}

function etcdPanels(of: Series): Panel[] {
    const slowest = (histogram: string): Record<string, string> =>
        byPod(`histogram_quantile(0.99, sum by (pod, le) (${rate(of(`${histogram}_seconds_bucket`))}))`);
    return [
        [
            "Requests",
            "reqps",
            {
                "{{grpc_method}}": `sum by (grpc_method) (${rate(of("grpc_server_handled_total", 'grpc_service="etcdserverpb.KV"'))})`,
            },
        ],
        [
            "Database size",
            "bytes",
            {
                ...byPod(of("etcd_mvcc_db_total_size_in_bytes")),
                quota: `min(${of("etcd_server_quota_backend_bytes")})`,
            },
        ],
        ["Log sync, 99th percentile", "s", slowest("etcd_disk_wal_fsync_duration")],
        ["Database commit, 99th percentile", "s", slowest("etcd_disk_backend_commit_duration")],
        [
            "Entries not yet applied",
            "short",
            byPod(`${of("etcd_server_proposals_committed_total")} - ${of("etcd_server_proposals_applied_total")}`),
        ],
        [
            "Changes of leader in an hour",
            "short",
            byPod(`increase(${of("etcd_server_leader_changes_seen_total")}[1h])`),
        ],
        ["Memory", "bytes", byPod(of("process_resident_memory_bytes"))],
    ];
}

function mysqlPanels(of: Series): Panel[] {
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

/** The JSON model of one cluster's dashboard. */
export function dashboardOf(engine: EngineName, namespace: string, cluster: string): object {
    const of = seriesOf(namespace, cluster);
    const datasource = { type: "prometheus", uid: "${datasource}" };
    const panels = [...memberPanels(of), ...(engine === "etcd" ? etcdPanels(of) : mysqlPanels(of))];
    return {
        uid: `quorate-${checksum([namespace, cluster])}`,
        title: `${engine === "etcd" ? "etcd" : "MySQL"} ${namespace}/${cluster}`,
        tags: ["quorate", engine],
        schemaVersion: 39,
        time: { from: "now-3h", to: "now" },
        refresh: "1m",
        templating: { list: [{ name: "datasource", label: "Data source", type: "datasource", query: "prometheus" }] },
        panels: panels.map(([title, unit, queries], index) => ({
            id: index + 1,
            type: "timeseries",
            title,
            datasource,
            gridPos: { x: (index % 3) * 8, y: Math.floor(index / 3) * 8, w: 8, h: 8 },
            fieldConfig: { defaults: { unit }, overrides: [] },
            targets: Object.entries(queries).map(([legendFormat, expr], number) => ({
                refId: "AB"[number],
                expr,
                legendFormat,
            })),
        })),
    };
}
