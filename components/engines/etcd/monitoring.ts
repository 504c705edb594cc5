import { type Alert, byPod, type Panel, rate, type Series } from "../../model/monitoring";

export function etcdAlerts(of: Series): Alert[] {
    return [
        {
            name: "MemberLagging",
            severity: "warning",
            expr: `max by (pod) (${of("etcd_server_proposals_committed_total")} - ${of("etcd_server_proposals_applied_total")}) > 1000`,
            for: "5m",
            summary: "has {{ $labels.pod }} {{ $value }} entries behind.",
        },
        {
            name: "QuotaFilling",
            severity: "warning",
            expr: `max by (pod) (${of("etcd_mvcc_db_total_size_in_bytes")} / ${of("etcd_server_quota_backend_bytes")}) > 0.8`,
            for: "5m",
            summary: "uses {{ $value | humanizePercentage }} of its quota on {{ $labels.pod }}.",
        },
    ];
}

export function etcdPanels(of: Series): Panel[] {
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
