// Needs promtool, and no cluster.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EtcdCluster, MysqlCluster } from "../../components";
import { run } from "../../sandbox/support/run";
import { fetchPromtool } from "../../sandbox/tools/debian";
import { runProgram } from "../components/support/program";

const day = 86_400;
const steady = (value: number) => `${value}x40`;
const rising = (from: number) => `${from}+60x40`;

/** Each member's value of a metric, a minute apart from time 0. A member that is left out is not scraped. */
type Metrics = Record<string, string[]>;
const each = (values: string) => [values, values, values];

const healthy: Metrics = {
    quorate_member_serving: each(steady(1)),
    quorate_member_leader: [steady(1), steady(0), steady(0)],
    quorate_cluster_voters: each(steady(3)),
    quorate_volume_size_bytes: each(steady(100)),
    quorate_volume_free_bytes: each(steady(16)),
    // Two thirds through its 90 days.
    quorate_certificate_start_timestamp_seconds: each(steady(-60 * day)),
    quorate_certificate_expiry_timestamp_seconds: each(steady(30 * day)),
    quorate_cluster_founded_timestamp_seconds: each(steady(-100 * day)),
    quorate_last_backup_timestamp_seconds: each(steady(-day)),
    quorate_backup_pod_refused: each(steady(0)),
    quorate_logs_shipped_timestamp_seconds: each(rising(-30)),
    quorate_replication_lag_seconds: each(steady(30)),
    quorate_source_replicating: [steady(1)],
    haproxy_backend_active_servers: [steady(1), steady(1)],
    quorate_source_lag_seconds: [steady(30)],
    etcd_server_proposals_committed_total: each(rising(5)),
    etcd_server_proposals_applied_total: each(rising(0)),
    etcd_mvcc_db_total_size_in_bytes: each(steady(80)),
    etcd_server_quota_backend_bytes: each(steady(100)),
};

type Case = [title: string, changed: Metrics, firing: string[]];

const ofMembers = Object.keys(healthy).filter((metric) => !metric.startsWith("haproxy_"));
const nothing = Object.fromEntries(ofMembers.map((metric) => [metric, []]));
const shared: Case[] = [
    ["all is well", {}, []],
    ["a member restarts for two minutes", { quorate_member_serving: [steady(1), steady(1), "1x17 0 0 0 1"] }, []],
    ["a member does not serve", { quorate_member_serving: [steady(1), steady(1), steady(0)] }, ["MemberDown"]],
    ["a member cannot be scraped", { quorate_member_serving: [steady(1), steady(1)] }, ["MemberDown"]],
    ["no member leads", { quorate_member_leader: each(steady(0)) }, ["NoPrimary"]],
    ["a minority serves", { quorate_member_serving: [steady(1)] }, ["MemberDown", "QuorumLost"]],
    ["no member can be scraped", nothing, ["MemberDown", "NoPrimary", "QuorumLost"]],
    ["a volume is nearly full", { quorate_volume_free_bytes: [steady(16), steady(14)] }, ["VolumeFilling"]],
    [
        "a certificate was not renewed",
        { quorate_certificate_expiry_timestamp_seconds: each(steady(10 * day)) },
        ["CertificateExpiring"],
    ],
    [
        "a certificate of three days is half through",
        {
            quorate_certificate_start_timestamp_seconds: each(steady(-1.5 * day)),
            quorate_certificate_expiry_timestamp_seconds: each(steady(1.5 * day)),
        },
        [],
    ],
    ["a daily backup was missed", { quorate_last_backup_timestamp_seconds: each(steady(-1.5 * day)) }, ["BackupStale"]],
    ["a backup's pod is refused", { quorate_backup_pod_refused: ["0x17 1 1 1"] }, ["BackupPodRefused"]],
    ["there has never been a backup", { quorate_last_backup_timestamp_seconds: [] }, ["BackupStale"]],
    [
        "a new cluster has had no backup yet",
        { quorate_last_backup_timestamp_seconds: [], quorate_cluster_founded_timestamp_seconds: each(steady(0)) },
        [],
    ],
];

const engines: [typeof EtcdCluster | typeof MysqlCluster, string, Case[]][] = [
    [
        EtcdCluster,
        "main",
        [
            ["a member lags", { etcd_server_proposals_committed_total: [rising(2000)] }, ["MemberLagging"]],
            ["the database nears its quota", { etcd_mvcc_db_total_size_in_bytes: [steady(81)] }, ["QuotaFilling"]],
        ],
    ],
    [
        MysqlCluster,
        "main-mysql",
        [
            ["a member lags", { quorate_replication_lag_seconds: [steady(0), steady(31)] }, ["MemberLagging"]],
            [
                "logs are no longer shipped",
                { quorate_logs_shipped_timestamp_seconds: each(steady(0)) },
                ["LogShippingStale"],
            ],
            ["a proxy has no primary", { haproxy_backend_active_servers: [steady(1), steady(0)] }, ["ProxyDown"]],
            ["no proxy can be scraped", { haproxy_backend_active_servers: [] }, ["NoProxy", "ProxyDown"]],
            ["the source is lost", { quorate_source_replicating: [steady(0)] }, ["SourceReplicationDown"]],
            ["the source restarts", { quorate_source_replicating: ["1x18 0 0"] }, []],
            ["the source is far ahead", { quorate_source_lag_seconds: [steady(31)] }, ["SourceLagging"]],
            ["it has been promoted", { quorate_source_replicating: [], quorate_source_lag_seconds: [] }, []],
        ],
    ],
];

for (const [Component, cluster, own] of engines) {
    describe(`the alerts of ${Component.name}, under promtool`, () => {
        const cwd = mkdtempSync(join(tmpdir(), "quorate-alerts-"));
        const cases = [...shared, ...own];
        let promtool: string;
        let rules: any[];
        before(async () => {
            promtool = await fetchPromtool();
            const args = {
                namespace: "db",
                monitoring: {},
                ...(Component === MysqlCluster && {
                    replicateFrom: { host: "old", credentialsSecretName: "old" },
                    proxy: {},
                }),
                backup: { volumeClaimName: "backups", schedule: "0 3 * * *" },
            };
            const { spec } = (await runProgram(() => new Component("main", args))).one("PrometheusRule").inputs;
            rules = spec.groups[0].rules;
            writeFileSync(join(cwd, "rules.json"), JSON.stringify(spec));
        });
        after(() => rmSync(cwd, { recursive: true }));

        it("are valid, and each fires in one of the cases", async () => {
            assert.match(
                await run([promtool, "check", "rules", "rules.json"], { cwd }),
                new RegExp(`SUCCESS: ${rules.length} rules`),
            );
            const fired = new Set(cases.flatMap(([, , firing]) => firing.map((name) => `Quorate${name}`)));
            assert.deepEqual([...fired].sort(), rules.map(({ alert }) => alert).sort());
        });

        for (const [title, changed, firing] of cases) {
            it(`fire ${firing.join(" and ") || "nothing"} when ${title}`, async () => {
                const seriesIn = (namespace: string, metrics: Metrics) =>
                    Object.entries(metrics).flatMap(([metric, members]) =>
                        members.map((values, index) => ({
                            series: `${metric}{namespace="${namespace}",quorate_cluster="${cluster}",pod="m-${index}",proxy="writes"}`,
                            values,
                        })),
                    );
                const test = {
                    interval: "1m",
                    // A healthy namesake must hide nothing.
                    input_series: [...seriesIn("db", { ...healthy, ...changed }), ...seriesIn("other", healthy)],
                    promql_expr_test: [
                        {
                            expr: 'count by (alertname, namespace) (ALERTS{alertstate="firing"})',
                            eval_time: "20m",
                            exp_samples: firing.map((name) => ({
                                labels: `{alertname="Quorate${name}",namespace="db"}`,
                                value: 1,
                            })),
                        },
                    ],
                };
                writeFileSync(join(cwd, "test.json"), JSON.stringify({ rule_files: ["rules.json"], tests: [test] }));
                assert.match(await run([promtool, "test", "rules", "test.json"], { cwd }), /SUCCESS/);
            });
        }
    });
}
