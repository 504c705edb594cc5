import assert from "node:assert/strict";
import { assess } from "../../cli/status/assess";
import { describeWindow, render } from "../../cli/status/render";
import { type MemberSeen, minutesAgo, now, observationOf } from "./support/status";

const statusOf = (...args: Parameters<typeof observationOf>) => assess(observationOf(...args));
const linesOf = ({ problems }) => problems.map(({ text, fixes }) => [text, ...fixes].join(" > ")).join("\n");
const out: MemberSeen = { ready: false, metrics: { quorate_member_serving: 0, quorate_member_leader: 0 } };
const all = (seen: MemberSeen) => ({ 0: seen, 1: seen, 2: seen });

describe("quorate status", () => {
    it("names a dead node before the members that it keeps from serving", () =>
        assert.match(statusOf("etcd", { 1: out, 2: { silence: "node" } }).problems[0].text, /^m-2 .*its node/));

    it("is degraded without one proxy, and down without all", () => {
        const pod = (name: string, inService: string) => ({
            metadata: { name, labels: { "quorate/in-service": inService } },
            status: { conditions: [{ type: "Ready", status: "True" }] },
        });
        const withPods = (...agentPods: object[]) =>
            statusOf("mysql", {}, { spec: { proxy: { pods: ["p-0", "p-1"] } }, agentPods });
        assert.match(
            render(withPods(pod("p-0", "yes"), pod("p-1", "yes")), now),
            /is HEALTHY[^]*Proxies +2 of 2 serve/,
        );
        assert.equal(withPods(pod("p-0", "yes")).health, "degraded");
        const down = withPods(pod("p-0", "no"));
        assert.equal(down.health, "down");
        assert.match(
            linesOf(down),
            /p-0 takes no clients: the primary does not hear from it.*\n.*p-1 takes no clients: it has no pod/,
        );
    });

    const verdicts: [string, "etcd" | "mysql", Record<number, MemberSeen>, string, RegExp][] = [
        ["nothing is wrong", "mysql", {}, "healthy", /^$/],
        ["the user may not ask the members", "mysql", all({ silence: "forbidden" }), "healthy", /^$/],
        [
            "a member has no pod",
            "etcd",
            { 1: { pod: null } },
            "degraded",
            /^m-1 does not serve: it has no pod.*describe statefulset m -n db/,
        ],
        [
            "a replica lags",
            "mysql",
            { 2: { metrics: { quorate_replication_lag_seconds: 31 } } },
            "degraded",
            /^m-2 lags by 31 s/,
        ],
        [
            "a volume fills",
            "etcd",
            { 0: { metrics: { quorate_volume_free_bytes: 10 } } },
            "degraded",
            /90% of its volume.*storage\.size/,
        ],
        [
            "a disk stalls",
            "etcd",
            { 1: { state: "following, but its disk is stalled" } },
            "degraded",
            /^m-1 is following, but its disk/,
        ],
        [
            "a node has just died",
            "mysql",
            { 1: { silence: "node" } },
            "degraded",
            /gone for good: quorate replace main m-1 -n db$/,
        ],
        [
            "a member catches up",
            "mysql",
            { 1: { ...out, state: "catching up with the group" } },
            "degraded",
            /no help: quorate status main --watch/,
        ],
        [
            "a follower's source is away",
            "mysql",
            { 0: { metrics: { quorate_source_replicating: 0 } } },
            "degraded",
            /keep up with its source/,
        ],
        [
            "no kubelet can be reached",
            "etcd",
            all({ silence: "node" }),
            "degraded",
            /^m-0 serves, but its node does not answer/,
        ],
        [
            "the primary is read-only",
            "mysql",
            { 0: { metrics: { quorate_member_leader: 0 } } },
            "down",
            /^There is no primary that takes writes/,
        ],
        [
            "etcd is at its quota",
            "etcd",
            all({ state: "leading, but refusing writes: delete keys" }),
            "down",
            /at its quota.*Delete keys/,
        ],
        [
            "two nodes have just died, and their pods are still ready",
            "etcd",
            { 0: { silence: "node" }, 1: { silence: "node" }, 2: out },
            "down",
            /^The majority is lost: 1 of 3 .*triggers\.recover(?![^]*quorate replace)/,
        ],
        [
            "the group waits for a member",
            "mysql",
            { 0: { pod: null }, 1: { ...out, state: "waits for m-0 or for triggers.recover" }, 2: out },
            "down",
            /waited for.*change triggers\.recover/,
        ],
    ];
    for (const [situation, engine, members, health, problems] of verdicts) {
        it(`is ${health} when ${situation}`, () => {
            const status = statusOf(engine, members);
            assert.match(linesOf(status), problems);
            assert.equal(status.health, health);
        });
    }

    it("says when it goes by the pods alone, and is down if no Service leads to a member", () => {
        assert.match(statusOf("etcd", all({ silence: "node" })).summary, /by their pods alone/);
        assert.doesNotMatch(statusOf("etcd").summary, /alone/);
        assert.equal(statusOf("etcd", all({ ready: false })).health, "down");
    });

    it("tells a cluster that hibernates from one that has failed to wake", () => {
        const asleep = (spec: object) =>
            statusOf("mysql", all({ pod: null }), { spec, record: { hibernatingSince: minutesAgo(9) } });
        assert.deepEqual([asleep({ hibernate: true }).health, asleep({}).health], ["hibernating", "down"]);
        assert.match(linesOf(asleep({})), /^The cluster has not woken[^\n]*$/);
    });

    it("takes etcd's own word while its agent is silent, and not a dead leader's label", () => {
        const own = {
            'etcd_server_version{server_version="3.7.5"}': 1,
            'etcd_server_id{server_id="a"}': 1,
            etcd_server_has_leader: 1,
            etcd_server_is_leader: 1,
        };
        const { members } = statusOf("etcd", { 0: { silence: "node" }, 1: { silence: "agent", metrics: own } });
        assert.deepEqual(
            members.map(({ role, serving }) => [role, serving]),
            [
                ["unknown", false],
                ["leader", true],
                ["follower", true],
            ],
        );
    });

    it("tells of a certificate only once its renewal is overdue", () => {
        const withDaysLeft = (days: number) => {
            const expiry = now.getTime() / 1000 + days * 86_400;
            const name = (end: string) => `quorate_certificate_${end}_timestamp_seconds{secret="m-tls"}`;
            return linesOf(
                statusOf("etcd", {
                    1: { metrics: { [name("start")]: expiry - 90 * 86_400, [name("expiry")]: expiry } },
                }),
            );
        };
        assert.equal(withDaysLeft(29), "");
        assert.match(withDaysLeft(13), /m-tls expires at 2030-01-14/);
        assert.match(withDaysLeft(-1), /m-tls expired at/);
    });

    describe("of backups", () => {
        const backupSpec = JSON.stringify({ logIntervalSeconds: 30, workloads: { logShipper: "m-binlogs" } });
        const template = {
            spec: { containers: [{ name: "back-up", env: [{ name: "QUORATE_BACKUP", value: backupSpec }] }] },
        };
        const problemsWith = (state: object, { lastScheduleTime = undefined, ...more }: any = {}) => {
            const cronJob = {
                metadata: { creationTimestamp: minutesAgo(999) },
                spec: { jobTemplate: { spec: { template } } },
                status: { lastScheduleTime },
            };
            return linesOf(
                statusOf(
                    "mysql",
                    {},
                    { cronJob, state: { lastBackup: minutesAgo(90), logsThrough: minutesAgo(1), ...state }, ...more },
                ),
            );
        };
        const failedAt = (minutes: number) => ({
            warnings: [
                {
                    metadata: {},
                    involvedObject: {},
                    reason: "BackupFailed",
                    message: "403",
                    lastTimestamp: minutesAgo(minutes),
                },
            ],
        });

        it("tells of a failure until a later backup succeeds", () => {
            assert.equal(problemsWith({}, failedAt(30)), "The last backup failed: 403 > quorate backup main -n db");
            assert.equal(problemsWith({}, failedAt(100)), "");
        });

        it("tells of one that was missed after its Event has gone, unless it still runs", () => {
            const lastScheduleTime = minutesAgo(80);
            assert.match(problemsWith({}, { lastScheduleTime }), /was due at .* did not succeed/);
            assert.equal(problemsWith({}, { lastScheduleTime, jobs: [{ spec: { template } }] }), "");
        });

        it("tells of none at all, and of stale logs", () => {
            assert.match(problemsWith({ lastBackup: undefined }), /^There is no backup/);
            assert.match(problemsWith({ logsThrough: minutesAgo(12) }), /^No binary log has been shipped since/);
        });

        it("gives a window whose ends can both be restored to", () => {
            const window = describeWindow({ from: "2030-01-01T10:00:00.200Z", through: "2030-01-01T11:00:00.900Z" });
            assert.equal(window, "from 2030-01-01T10:00:01Z to 2030-01-01T11:00:00Z");
        });
    });

    it("lists the last hour's warnings once each, without those of an ordinary start", () => {
        const warning = (reason: string, minutes: number) => ({
            reason,
            message: reason,
            involvedObject: { name: "m-1" },
            lastTimestamp: minutesAgo(minutes),
        });
        const warnings = [
            warning("Fenced", 2),
            warning("Fenced", 9),
            warning("LeftGroup", 61),
            warning("Unhealthy", 1),
            warning("FailedScheduling", 1),
        ];
        const shown = statusOf("mysql", {}, { warnings }).warnings;
        assert.deepEqual(
            shown.map(({ reason, at }) => [reason, at]),
            [["Fenced", minutesAgo(2)]],
        );
    });

    it("lets no text from the cluster break a line or steer the terminal", () => {
        const screen = render(statusOf("mysql", { 1: { ...out, state: "first\n\u001b[2Jsecond" } }), now);
        assert.match(screen, /^m-1 .* first second$/m);
        assert.ok(!screen.includes("\u001b"));
    });
});
