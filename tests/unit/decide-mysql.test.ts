import assert from "node:assert/strict";
import type { Report } from "../../agent/core/report";
import { decideMysql, hungLimitSeconds, type MysqlObservation, type MysqlStep } from "../../agent/engines/mysql/decide";
import { hasDrainedDonor, isQuorumLostForGood } from "../../agent/engines/mysql/dead-ends";
import { preemptiveCollectionAmong } from "../../agent/engines/mysql/donors";
import type { MemberState, ServerState } from "../../agent/engines/mysql/server";
import type { MysqlStatus } from "../../agent/engines/mysql/status";
import { aReport, assertSays, membershipsOf, three, volumeOf } from "./support/cluster";

/** The server of m-0, with the states of m-0, m-1 and so on as it sees them. */
function server(states: MemberState[], change: Partial<ServerState> = {}): ServerState {
    const view = states.map((state, ordinal) => ({
        name: `m-${ordinal}`,
        uuid: `uuid-${ordinal}`,
        state,
        primary: false,
    }));
    return {
        state: states[0]!,
        primary: false,
        writable: false,
        open: states[0] === "ONLINE",
        version: "8.4.10",
        weight: 50,
        view,
        ...change,
    };
}

const whole: MemberState[] = ["ONLINE", "ONLINE", "ONLINE"];
const elected = { primary: true };
const writing = { primary: true, writable: true };

function decide(change: Partial<MysqlObservation>): MysqlStep {
    return decideMysql({
        self: "m-0",
        memberships: membershipsOf(three),
        isMember: true,
        initialMember: true,
        terminating: false,
        started: true,
        hungSeconds: 0,
        stalled: false,
        queuedSeconds: 0,
        hadWriters: false,
        transactions: "",
        peers: [],
        lost: [],
        ...change,
    });
}

const serving = (member: string) => aReport<MysqlStatus>(member, { state: "ONLINE", position: "g:1-9" });
const stopped = (member: string, position: string | undefined, change: Partial<Report<MysqlStatus>> = {}) =>
    aReport<MysqlStatus>(member, { serving: false, state: "OFFLINE", position, ...change });
const outside = (
    transactions: string,
    peers: Report<MysqlStatus>[],
    change: Partial<MysqlObservation> = {},
): MysqlStep => decide({ server: server(["OFFLINE"]), transactions, peers, ...change });

describe("a MySQL member at a dead end", () => {
    it("gives its group up only once every member that it cannot reach has restarted", () => {
        const cutOff = server(["ONLINE", "UNREACHABLE", "UNREACHABLE"]);
        const restarted = stopped("m-1", "g:1");
        assert.equal(isQuorumLostForGood(cutOff, [restarted, stopped("m-2", "g:1")]), true);
        for (const others of [[], [serving("m-2")], [stopped("m-2", undefined)]])
            assert.equal(isQuorumLostForGood(cutOff, [restarted, ...others]), false);
        assert.equal(isQuorumLostForGood(server(["ONLINE", "UNREACHABLE", "ONLINE"]), [restarted]), false);
    });

    it("gives its donor up only if that is behind and has nothing more to give", () => {
        const donor = { ...serving("m-1"), executed: "g:1-5", cannotLead: "is over 5 s behind" };
        assert.deepEqual(
            [
                hasDrainedDonor("g:1-7", donor),
                hasDrainedDonor("g:1-4", donor),
                hasDrainedDonor("g:1-7", { ...donor, cannotLead: undefined }),
            ],
            [true, false, false],
        );
    });
});

describe("decideMysql", () => {
    it("leaves the group once the record has its name without its volume", () => {
        const memberships = membershipsOf(three, { "m-0": { phase: "rebuilding" } });
        assert.equal(decide({ server: server(whole), memberships, isMember: false }).do, "leave-group");
    });

    describe("on arm64, among members on amd64", () => {
        const donor = (member: string, architecture?: string, purged = "g:1-5") => ({
            ...serving(member),
            architecture,
            purged,
        });
        const join = (transactions: string, ...peers: Report<MysqlStatus>[]) =>
            outside(transactions, peers, { architecture: "arm64", initialMember: false });
        const joins = (clone: boolean) => ({ do: "join", seeds: ["m-1", "m-2"], clone });

        it("is cloned if one donor matches, or is of a release that does not tell", () => {
            for (const architecture of ["arm64", undefined])
                assert.deepEqual(join("", donor("m-1", "amd64"), donor("m-2", architecture)), joins(true));
        });

        it("replays the binary logs if one donor has all that it lacks", () => {
            assert.deepEqual(join("", donor("m-1", "amd64"), donor("m-2", "amd64", "")), joins(false));
            assert.deepEqual(join("g:1-5", donor("m-1", "amd64"), donor("m-2", "amd64")), joins(false));
        });

        it("otherwise stays out, and reports the cause and the fix", () => {
            const cause = "MySQL cannot clone from amd64 to this pod's arm64.";
            const fix = 'Set scheduling.nodeSelector to { "kubernetes.io/arch": "amd64" }.';
            for (const transactions of ["", "g:1-4"]) {
                const step = join(transactions, donor("m-1", "amd64"), donor("m-2", "amd64"));
                assert.deepEqual(step, { do: "nothing", state: `${cause} ${fix}`, fault: `${cause}\n${fix}` });
            }
        });

        it("fails no update while a member that is away may yet be its donor", () => {
            const step = join("", donor("m-1", "amd64"));
            assertSays(step, "nothing", /cannot clone/);
            assert.equal(step.do === "nothing" && step.fault, undefined);
        });
    });

    describe("while mysqld does not answer", () => {
        it("waits for it, and restarts one that is stuck", () => {
            assertSays(decide({ hungSeconds: hungLimitSeconds }), "nothing", /waiting for mysqld/);
            assertSays(decide({ hungSeconds: hungLimitSeconds + 1 }), "restart-pod", /stopped answering/);
        });
    });

    it("marks its data as used before it can enter a group", () => {
        assert.deepEqual(outside("", [serving("m-1")], { started: false }), { do: "mark-started" });
    });

    describe("in a group", () => {
        it("leaves a primary and a replica alone", () => {
            assert.deepEqual(decide({ server: server(whole, writing), hadWriters: true }), {
                do: "nothing",
                state: "primary",
            });
            assert.deepEqual(decide({ server: server(whole) }), { do: "nothing", state: "replica" });
        });

        it("lets no client read from a member that lost its volume until it has caught up", () => {
            assertSays(decide({ server: server(["RECOVERING", "ONLINE", "ONLINE"]) }), "nothing", /catching up/);
            assert.deepEqual(decide({ server: server(whole, { open: false }) }), { do: "open" });
        });

        it("lets an elected primary write once a majority of the recorded members is with it", () => {
            assert.deepEqual(decide({ server: server(["ONLINE", "ONLINE"], elected) }), { do: "allow-writes" });
            const step = decide({ server: server(["ONLINE", "RECOVERING"], elected) });
            assertSays(step, "nothing", /read-only until one of m-1, m-2 is back/);
        });

        it("lets no member write that a restart of the group would not wait for", () => {
            for (const phase of ["joining", "rebuilding"] as const) {
                const memberships = { ...membershipsOf(three), "m-0": { volume: volumeOf("m-0"), phase } };
                assertSays(
                    decide({ server: server(whole, elected), memberships }),
                    "nothing",
                    /until the record shows/,
                );
            }
        });

        it("switches over as a primary that is being removed, with no update to ask for it", () => {
            const leaving = { memberships: membershipsOf(["m-1", "m-2"]), isMember: false };
            assert.deepEqual(decide({ server: server(whole, writing), ...leaving }), { do: "switchover" });
            assert.deepEqual(decide({ server: server(whole), ...leaving }), { do: "nothing", state: "replica" });
        });

        it("fences a primary that clean leaves have left in a minority", () => {
            assert.deepEqual(decide({ server: server(["ONLINE"], writing) }), { do: "fence" });
        });

        it("never lets a partitioned primary commit", () => {
            assertSays(
                decide({ server: server(["ONLINE", "UNREACHABLE", "UNREACHABLE"], elected) }),
                "nothing",
                /cut off/,
            );
        });

        it("leaves a healthy majority alone when one replica is unreachable", () => {
            const step = decide({ server: server(["ONLINE", "ONLINE", "UNREACHABLE"], writing) });
            assert.deepEqual(step, { do: "nothing", state: "primary" });
        });

        it("neither needs nor counts a member that is being added", () => {
            const growing = membershipsOf(["m-0"], { "m-1": { phase: "joining" } });
            assertSays(decide({ server: server(["ONLINE"], writing), memberships: growing }), "nothing", /^primary$/);
            const memberships = membershipsOf(["m-0", "m-2", "m-3"], { "m-1": { phase: "joining" } });
            assert.equal(decide({ server: server(["ONLINE", "ONLINE"], writing), memberships }).do, "fence");
        });

        it("restarts when its group lists every member as reachable, and yet agrees on nothing", () => {
            assert.equal(decide({ server: server(["ONLINE"], writing), stalled: true }).do, "restart-pod");
            assertSays(
                decide({ server: server(["ONLINE", "UNREACHABLE", "UNREACHABLE"]), stalled: true }),
                "nothing",
                /cut off/,
            );
        });

        it("fences a replica that someone made writable", () => {
            assert.deepEqual(decide({ server: server(whole, { writable: true }) }), { do: "fence", planned: true });
        });

        it("makes a primary read-only once its pod is about to stop mysqld, and keeps it so", () => {
            const stopping = (state) => decide({ server: server(whole, state), terminating: true, stopping: true });
            assert.deepEqual(stopping(writing), { do: "fence", planned: true });
            assertSays(stopping({ ...elected, open: true }), "nothing", /^stopping$/);
            assertSays(decide({ server: server(whole, writing), terminating: true }), "nothing", /^primary$/);
        });

        it("disconnects the clients of a demoted primary", () => {
            assert.deepEqual(decide({ server: server(whole), hadWriters: true }), { do: "drop-writers" });
        });

        it("ends a recovery once the member that it names serves", () => {
            assert.deepEqual(decide({ server: server(whole, writing), recoveringFrom: "m-0" }), { do: "end-recovery" });
            assert.equal(decide({ server: server(whole, writing), recoveringFrom: "m-1" }).do, "nothing");
        });
    });

    describe("after dropping out of its group", () => {
        it("stops writes, shuts clients out and leaves, in that order", () => {
            const stages = [{ writable: true, open: true }, { open: true }, {}];
            const steps = stages.map((stage) => decide({ server: server(["ERROR"], stage) }).do);
            assert.deepEqual(steps, ["fence", "close", "leave-group"]);
        });

        it("joins the group that exists after a restart, and does not split the cluster by starting another", () => {
            const step = outside("g:1-9", [stopped("m-1", "g:1"), serving("m-2")]);
            assert.deepEqual(step, { do: "join", seeds: ["m-2"], clone: false });
        });

        it("joins the one of two groups that has more transactions", () => {
            const alone = (member, position) => ({ ...serving(member), memberList: [member], position });
            const step = outside("g:1", [alone("m-1", "g:1-8"), alone("m-2", "g:1-9")]);
            assert.deepEqual(step, { do: "join", seeds: ["m-2"], clone: false });
        });

        it("joins in turn: after those of an earlier name, and after any that has begun", () => {
            const [group, joining] = [serving("m-1"), { ...stopped("m-2", "g:1"), joining: true }];
            assertSays(
                outside("g:1", [stopped("m-0", "g:1"), group], { self: "m-2" }),
                "nothing",
                /for m-0 to join first/,
            );
            assertSays(outside("g:1", [group, joining], { queuedSeconds: 99 }), "nothing", /for m-2 to join first/);
            assert.equal(outside("g:1", [group, stopped("m-2", "g:1")]).do, "join");
        });

        it("waits for a join only while one of its seeds serves", () => {
            const through = (...seeds) => [serving("m-1"), { ...stopped("m-2", "g:1"), joining: true, seeds }];
            assertSays(outside("g:1", through("m-0", "m-1")), "nothing", /for m-2 to join first/);
            assert.equal(outside("g:1", through("m-0")).do, "join");
        });

        it("joins last if its volume is full", () => {
            const peers = [serving("m-1"), stopped("m-2", "g:1")];
            assertSays(outside("g:1", peers, { diskFault: "full" }), "nothing", /for m-2 to join first/);
        });

        it("stops waiting for members that cannot join, and not at the same moment as the next in line", () => {
            const peers = [stopped("m-0", "g:1"), stopped("m-1", "g:1"), stopped("m-2", "g:1"), serving("m-3")];
            const memberships = membershipsOf(["m-0", "m-1", "m-2", "m-3"]);
            const after = (queuedSeconds) =>
                ["m-1", "m-2"].map(
                    (self) =>
                        outside(
                            "g:1",
                            peers.filter(({ member }) => member !== self),
                            { self, memberships, queuedSeconds },
                        ).do,
                );
            assert.deepEqual([14, 15, 30].map(after), [
                ["nothing", "nothing"],
                ["join", "nothing"],
                ["join", "join"],
            ]);
        });

        it("pauses after a join that failed, and restarts after one that timed out", () => {
            const after = (failedJoinSeconds, queuedSeconds) =>
                outside("g:1", [serving("m-1")], { failedJoinSeconds, queuedSeconds }).do;
            assert.deepEqual([after(5, 1), after(5, 3), after(60, 3)], ["nothing", "join", "restart-pod"]);
        });

        it("does not try to join while the group still lists its earlier process", () => {
            assertSays(
                outside("g:1", [{ ...serving("m-1"), memberList: three }]),
                "nothing",
                /notice that it has restarted/,
            );
        });

        it("clones into an empty volume, so that purged binary logs do not matter", () => {
            assert.deepEqual(outside("", [serving("m-1")], { initialMember: false }), {
                do: "join",
                seeds: ["m-1"],
                clone: true,
            });
        });

        it("does not clone as an initial member, or over its own data", () => {
            const replays = { do: "join", seeds: ["m-1"], clone: false };
            assert.deepEqual(outside("", [serving("m-1")]), replays);
            assert.deepEqual(outside("g:1", [serving("m-1")], { initialMember: false }), replays);
        });

        it("does not join a group that a recovery has abandoned", () => {
            const memberships = membershipsOf(["m-0"], { "m-1": { phase: "joining" } });
            assert.deepEqual(outside("g:1", [serving("m-1")], { memberships }), { do: "bootstrap" });
        });

        it("does not rejoin while it leaves or stops", () => {
            assertSays(outside("g:1", [serving("m-1")], { isMember: false }), "nothing", /leaving/);
            assertSays(outside("g:1", [serving("m-1")], { terminating: true }), "nothing", /stopping/);
        });

        it("does not take its own isolation for a crash of the whole group", () => {
            assertSays(outside("g:1-9", []), "nothing", /waits for m-1, m-2/);
        });
    });

    describe("as a new primary", () => {
        it("applies its backlog before it takes writes", () =>
            assert.deepEqual(decide({ server: server(whole, elected), hasBacklog: true }), { do: "apply-backlog" }));

        it("takes no write until the record has confirmed its join", () =>
            assertSays(decide({ server: server(whole, elected), unconfirmed: true }), "nothing", /until the record/));
    });

    describe("with a volume that takes no writes", () => {
        const sound = ["m-1", "m-2"].map((member) => ({ ...serving(member), executed: "g:1-9" }));
        const unsound = [sound[0], { ...sound[1], diskFault: "full" as const }];

        it("leaves the group to a sound majority, and otherwise stays and says so", () => {
            for (const diskFault of ["full", "stalled"] as const) {
                const primary = { server: server(whole, writing), diskFault };
                assertSays(decide({ ...primary, peers: sound }), "step-down", new RegExp(diskFault));
                assertSays(decide({ ...primary, peers: unsound }), "nothing", /^primary, but its volume is/);
            }
        });

        it("joins only if its volume is merely full, and the others need it", () => {
            assertSays(outside("g:1", sound, { diskFault: "full" }), "nothing", /full\. Raise storage\.size/);
            assertSays(outside("g:1", unsound, { diskFault: "stalled" }), "nothing", /stalled/);
            assert.equal(outside("g:1", unsound, { diskFault: "full" }).do, "join");
        });
    });

    describe("before it joins", () => {
        const donor = (member: string, change = {}) => ({
            ...serving(member),
            executed: "g:1-9",
            purged: "g:1-5",
            ...change,
        });
        const donors = [donor("m-1", { leader: true }), donor("m-2")];

        it("clones a replica if it is empty, or if no peer has the logs that it lacks", () => {
            const clone = { do: "clone", donor: "m-2" };
            assert.deepEqual(
                outside(
                    "",
                    donors.map((each) => ({ ...each, purged: "" })),
                    { initialMember: false },
                ),
                clone,
            );
            assert.deepEqual(outside("g:1-4", donors), clone);
            assert.equal(outside("g:1-5", donors).do, "join");
        });

        it("never clones over a transaction that the donor lacks, nor a donor that has nothing", () => {
            assert.equal(outside("g:1-4,own:1", donors).do, "join");
            assert.equal(
                outside("", [donor("m-1", { executed: "", purged: "" })], { initialMember: false }).do,
                "join",
            );
        });

        it("waits for its clone, and leaves the choice of donor to the group after one has failed", () => {
            const cloning = { cloning: true, server: server(["OFFLINE"], { writable: true }) };
            assertSays(outside("", donors, cloning), "nothing", /cloning/);
            assert.equal(outside("g:1-4", donors, { cloneFailed: true }).do, "join");
        });

        it("does not wait for a peer that is cloning", () =>
            assert.equal(
                outside("g:1", [stopped("m-0", "", { cloning: true }), serving("m-1")], { self: "m-2" }).do,
                "join",
            ));

        it("takes the group's preemptive garbage collection, and gives it to a group that no earlier agent will join", () => {
            const [earlier, current] = [stopped("m-1", "g:1"), stopped("m-2", "g:1", { executed: "g:1" })];
            const cases = [
                [donor("m-1", { preemptiveCollection: false })],
                [serving("m-1")],
                [earlier, current],
                [current],
            ];
            assert.deepEqual(cases.map(preemptiveCollectionAmong), [false, undefined, undefined, true]);
        });
    });

    describe("when the whole group is down", () => {
        it("starts it from the member with the most transactions, never from one that lacks a write", () => {
            const peers = [stopped("m-1", "g:1-8"), stopped("m-2", "g:1-7")];
            assert.deepEqual(outside("g:1-9", peers), { do: "bootstrap" });
            assertSays(outside("g:1-7", peers), "nothing", /for m-1 to start/);
        });

        it("has exactly one of several equals start it", () => {
            const steps = three.map((self) => {
                const peers = three.filter((member) => member !== self).map((member) => stopped(member, ""));
                return outside("", peers, { self, memberships: membershipsOf(three.toReversed()) }).do;
            });
            assert.deepEqual(steps, ["bootstrap", "nothing", "nothing"]);
        });

        it("goes by the members' answers, not their readiness, and says whose is missing", () => {
            const step = outside("g:1-9", [stopped("m-1", "g:1"), stopped("m-2", undefined, { state: undefined })]);
            assertSays(step, "nothing", /waits for m-2 or for triggers\.recover/);
        });

        it("waits while a member may still be in the old group", () => {
            const step = outside("g:1-9", [stopped("m-1", "g:1"), stopped("m-2", "g:1", { state: "ONLINE" })]);
            assertSays(step, "nothing", /for m-2 to serve or to leave/);
        });

        it("does not wait for a member that was expelled, is behind, and cannot even leave", () => {
            const memberships = membershipsOf(three, { "m-2": { volume: volumeOf("m-2"), phase: "behind" } });
            const peers = [stopped("m-1", "g:1"), stopped("m-2", undefined, { state: "ERROR" })];
            assert.deepEqual(outside("g:1-9", peers, { memberships }), { do: "bootstrap" });
        });

        it("does not wait for a member whose volume is known to be gone", () => {
            assert.deepEqual(outside("g:1-9", [stopped("m-1", "g:1")], { lost: ["m-2"] }), { do: "bootstrap" });
        });

        it("waits for a person once most volumes are gone or half rebuilt", () => {
            const memberships = membershipsOf(three, { "m-1": { volume: volumeOf("m-1"), phase: "rebuilding" } });
            const step = outside("g:1-9", [stopped("m-1", "g:1")], { memberships, lost: ["m-2"] });
            assertSays(step, "nothing", /most members have lost their data/);
        });

        it("waits for a person where transactions conflict", () => {
            const step = outside("g:1-9", [stopped("m-1", "g:1,own:1"), stopped("m-2", "g:1")]);
            assertSays(step, "nothing", /conflict/);
        });
    });
});

describe("a member of a cluster that follows a source", () => {
    const step = (state: ServerState | undefined, change: Partial<MysqlObservation> = {}) =>
        decide({ server: state, following: true, channel: "absent", ...change });

    it("follows where it would have taken writes, once its backlog is applied", () => {
        assert.equal(step(server(whole, elected), { hasBacklog: true }).do, "apply-backlog");
        assert.equal(step(server(whole, elected)).do, "follow");
        assert.equal(step(server(whole, elected), { channel: "undecided" }).do, "follow");
        assert.equal(step(server(whole, elected), { channel: "wanted" }).do, "nothing");
        assert.equal(step(server(whole)).do, "nothing");
    });

    it("is made read-only first, which is no fault", () =>
        assert.deepEqual(step(server(whole, writing)), { do: "fence", planned: true }));

    it("ends its channel wherever it would have stopped taking writes", () => {
        const cutOff = server(["ONLINE", "UNREACHABLE", "UNREACHABLE"], elected);
        for (const channel of ["wanted", "undecided"] as const) {
            for (const state of [undefined, server(whole), server(["ONLINE"], elected), cutOff, server(["ERROR"])])
                assert.equal(step(state, { channel }).do, "stop-following");
            assert.equal(step(server(whole, elected), { channel, stopping: true }).do, "stop-following");
        }
    });

    it("takes writes after a promotion only once its channel is gone", () => {
        for (const channel of ["wanted", "undecided", "unwanted"] as const)
            assert.equal(step(server(whole, elected), { following: false, channel }).do, "stop-following");
        assert.equal(step(server(whole, elected), { following: false }).do, "allow-writes");
    });
});
