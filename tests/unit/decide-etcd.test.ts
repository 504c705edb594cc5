import assert from "node:assert/strict";
import { decideEtcd, needsPeers } from "../../agent/engines/etcd/decide";
import { isWorthDefragmenting } from "../../agent/engines/etcd/decide-space";
import type { EtcdObservation, EtcdStatus, EtcdStep, Server, Space } from "../../agent/engines/etcd/observation";
import { alarmKinds, type Member } from "../../agent/engines/etcd/port";
import { aReport, assertSays, three } from "./support/cluster";

const space = (size: number, inUse: number, quota = 2000): Space => ({
    size: size * 2 ** 20,
    inUse: inUse * 2 ** 20,
    quota: quota * 2 ** 20,
});
const [tidy, wasteful, full] = [space(100, 90), space(1000, 50), space(2000, 1990)];
const roomy = { freeBytes: 2 ** 32 };

const listed = (name: string, isLearner = false): Member => ({
    id: `id-of-${name}`,
    name,
    peerUrls: [],
    clientUrls: [],
    isLearner,
});
const peer = (member: string, change: Partial<EtcdStatus> = {}) =>
    aReport<EtcdStatus>(member, { setup: "same", space: tidy, ...change });
const server = (change: Partial<Server> = {}): Server => ({
    id: "id-of-m-0",
    leaderId: "id-of-m-1",
    hasLeader: true,
    leader: false,
    learner: false,
    space: tidy,
    alarms: [],
    ...change,
});
const leading = (change: Partial<Server> = {}) => ({
    server: server({ leader: true, ...change }),
    members: three.map((name) => listed(name)),
});

function decide(change: Partial<EtcdObservation> = {}): EtcdStep {
    return decideEtcd({
        self: "m-0",
        voters: three,
        isMember: true,
        terminating: false,
        setup: "same",
        holdsData: true,
        started: true,
        hasAnswered: true,
        recovery: { asked: false, forced: false },
        disk: roomy,
        defragmentsAtStart: false,
        mayRestart: true,
        ready: three,
        absentSeconds: {},
        server: server(),
        members: [],
        peers: [peer("m-1"), peer("m-2")],
        ...change,
    });
}

const onePeerDown = [peer("m-1"), peer("m-2", { serving: false })];

describe("decideEtcd", () => {
    it("leaves a healthy member alone", () => {
        assert.deepEqual(
            [decide(), decide(leading())],
            ["following", "leading"].map((state) => ({ do: "nothing", state })),
        );
    });

    it("changes nothing while its pod stops, so that a restart never changes membership", () => {
        assert.deepEqual(decide({ ...leading({ space: wasteful }), terminating: true }), {
            do: "nothing",
            state: "stopping",
        });
    });

    it("changes nothing once it has been removed from the record", () => {
        assertSays(decide({ ...leading({ space: wasteful }), isMember: false }), "nothing", /leaving/);
    });

    it("marks its data as used only once it votes in a cluster that has a leader", () => {
        assert.deepEqual(decide({ started: false }), { do: "mark-started" });
        assertSays(decide({ started: false, server: server({ learner: true }) }), "nothing", /as a learner/);
        assertSays(
            decide({ started: false, server: server({ hasLeader: false }) }),
            "nothing",
            /waiting for a majority/,
        );
    });

    it("promotes a learner only once it has started, so that a slow pod cannot cost the quorum", () => {
        const withLearner = (name: string) => ({ ...leading(), members: [listed("m-0"), listed(name, true)] });
        assertSays(decide(withLearner("")), "nothing", /leading/);
        assert.deepEqual(decide(withLearner("m-1")), { do: "promote", learner: listed("m-1", true) });
    });

    describe("when asked to recover", () => {
        it("restarts its pod, and ends the recovery once it leads", () => {
            assertSays(
                decide({ server: undefined, recovery: { asked: true, forced: false } }),
                "restart-pod",
                /recovered/,
            );
            assert.equal(decide({ server: undefined, recovery: { asked: true, forced: true } }).do, "nothing");
            assert.deepEqual(decide({ ...leading(), recovery: { asked: true, forced: true } }), { do: "end-recovery" });
        });

        it("restarts even if the old members have come back, but not once it is alone", () => {
            const recovery = { asked: true, forced: false };
            assert.equal(decide({ ...leading(), recovery }).do, "restart-pod");
            assert.equal(decide({ ...leading(), members: [listed("m-0")], recovery }).do, "end-recovery");
        });
    });

    describe("when etcd keeps stopping", () => {
        const crashing = (crash: object = {}) => ({
            server: undefined,
            crash: { count: 2, exitCode: 2, message: "panic: bad page", ...crash },
        });

        it("sets the data aside if the same setup serves on a majority", () => {
            assertSays(decide(crashing()), "set-data-aside", /cannot start on its data/);
        });

        it("keeps the data while the others lack a majority, and says so", () => {
            assertSays(decide({ ...crashing(), peers: onePeerDown }), "nothing", /data is kept/);
        });

        it("does not count a member that is still joining towards that majority", () => {
            assert.equal(decide({ ...crashing(), peers: [peer("m-1"), peer("m-3")] }).do, "nothing");
        });

        const excuses: Record<string, Partial<EtcdObservation>> = {
            "a single crash": crashing({ count: 1 }),
            "a kill, as for lack of memory": crashing({ exitCode: 137 }),
            "a full disk": crashing({ message: "write: No space left on device" }),
            "a full disk that its log does not name": { ...crashing(), disk: { fault: "full", freeBytes: 0 } },
            "a volume that it may not write": crashing({ message: "open db: permission denied" }),
            "a new flag or image": { ...crashing(), setup: "new" },
            "a failure before it first served": { ...crashing(), started: false },
        };
        for (const [excuse, change] of Object.entries(excuses)) {
            it(`does not blame the data for ${excuse}`, () => assert.equal(decide(change).do, "nothing"));
        }

        it("asks for a new member list when it is empty and its own is stale, whatever its setup", () => {
            const stale = {
                ...crashing({ exitCode: 1, message: "member count is unequal" }),
                started: false,
                holdsData: false,
            };
            const step = decide({
                ...stale,
                setup: "new",
                voters: ["m-0", "m-1"],
                peers: [peer("m-1", { leader: true })],
            });
            assertSays(step, "set-data-aside", /could not join/);
            assert.equal(decide({ ...stale, peers: [] }).do, "nothing");
        });

        it("starts over as a joiner where etcd says that it was already bootstrapped, or removed", () => {
            const bootstrapped = crashing({ exitCode: 1, message: "member has already been bootstrapped" });
            assertSays(
                decide({ ...bootstrapped, started: false, holdsData: false }),
                "set-data-aside",
                /could not join/,
            );
            const removed = crashing({ exitCode: 1, message: "the member has been permanently removed" });
            assert.equal(decide({ ...removed, started: false }).do, "set-data-aside");
        });
    });

    describe("under a CORRUPT alarm", () => {
        const alarms = (memberId: string) => [{ kind: alarmKinds.corrupt, memberId }];

        it("sets aside the data of the member that is named, only while the others hold a quorum", () => {
            const named = server({ alarms: alarms("id-of-m-0") });
            assertSays(decide({ server: named }), "set-data-aside", /differs/);
            assert.equal(decide({ server: named, peers: onePeerDown }).do, "nothing");
            assert.equal(decide({ server: server({ alarms: alarms("id-of-m-1") }) }).do, "nothing");
        });

        it("clears it once that member is gone, and never where etcd could not tell who is wrong", () => {
            assert.deepEqual(decide(leading({ alarms: alarms("former") })), {
                do: "clear-alarm",
                alarm: alarms("former")[0],
            });
            assert.equal(decide(leading({ alarms: alarms("id-of-m-1") })).do, "nothing");
            assert.equal(decide(leading({ alarms: alarms("0") })).do, "nothing");
        });
    });

    describe("under a NOSPACE alarm", () => {
        const alarms = [{ kind: alarmKinds.noSpace, memberId: "id-of-m-1" }];

        it("defragments, then disarms, and never restarts or restores", () => {
            assert.deepEqual(decide(leading({ alarms, space: space(2000, 50) })), { do: "defragment", restart: false });
            assert.deepEqual(decide(leading({ alarms, space: space(500, 500) })), {
                do: "clear-alarm",
                alarm: alarms[0],
            });
        });

        it("leaves on that of a member whose cluster is being taken over", () => {
            const members = [{ id: "id-of-m-1", name: "old/a", peerUrls: [], clientUrls: [], isLearner: false }];
            assert.equal(decide({ ...leading({ alarms, space: space(500, 500) }), members }).do, "nothing");
        });

        it("leaves it on while any member is full, and says what to do", () => {
            const step = decide({ ...leading({ alarms }), peers: [peer("m-1", { space: full }), peer("m-2")] });
            assertSays(step, "nothing", /refusing writes: delete keys and compact, or raise the quota/);
        });

        it("does not ask for keys to be deleted once they are gone", () => {
            const peers = [peer("m-1", { space: space(2000, 50) }), peer("m-2")];
            assertSays(
                decide({ ...leading({ alarms }), peers }),
                "nothing",
                /writes: waiting for the members to be defrag/,
            );
            const cramped = { server: server({ alarms, space: space(2000, 500) }), disk: { freeBytes: 2 ** 28 } };
            assertSays(decide(cramped), "nothing", /writes: grow the volume/);
        });

        it("defragments and disarms while a member is down, however full that one is", () => {
            const peers = [peer("m-1"), peer("m-2", { serving: false, space: space(2000, 50) })];
            assert.equal(decide({ ...leading({ alarms, space: space(2000, 50) }), peers }).do, "defragment");
            assert.equal(decide({ ...leading({ alarms }), peers }).do, "clear-alarm");
        });

        it("does not defragment while a snapshot is read", () => {
            assert.equal(decide(leading({ alarms, space: space(2000, 50), sendsSnapshot: true })).do, "nothing");
        });

        it("does not defragment without a majority", () => {
            assert.equal(decide({ server: server({ alarms, space: wasteful }), peers: [] }).do, "nothing");
        });

        it("has the leader wait for a follower that still looks full, and only then", () => {
            const peers = [peer("m-1", { space: full }), peer("m-2")];
            assert.equal(decide({ ...leading({ alarms, space: wasteful }), peers }).do, "nothing");
            assert.equal(decide({ ...leading({ space: wasteful }), peers }).do, "defragment");
        });

        it("leaves disarming to the leader", () => {
            assertSays(decide({ server: server({ alarms }) }), "nothing", /^following, but refusing/);
        });
    });

    describe("defragmenting", () => {
        it("is worth it when most of a sizeable file is free, or a tenth near the quota", () => {
            const spaces = [
                wasteful,
                space(1700, 1500),
                space(50, 1, 200),
                tidy,
                full,
                space(50, 1),
                space(1500, 1000),
            ];
            assert.deepEqual(spaces.map(isWorthDefragmenting), [true, true, true, false, false, false, false]);
        });

        it("waits until every other member serves", () => {
            const own = server({ space: wasteful });
            assert.equal(decide({ server: own }).do, "defragment");
            assert.equal(decide({ server: own, peers: onePeerDown }).do, "nothing");
            assert.equal(decide({ server: own, peers: [peer("m-1")] }).do, "nothing");
        });

        it("takes a member that is about to stop for one that is down", () => {
            const peers = [peer("m-1"), peer("m-2", { terminating: true })];
            assert.equal(decide({ server: server({ space: wasteful }), peers }).do, "nothing");
        });

        it("makes do with a majority near the quota, and then never restarts", () => {
            const down = { peers: onePeerDown, absentSeconds: { "m-2": 600 } };
            const step = decide({ server: server({ space: space(1700, 500) }), ...down });
            assert.deepEqual(step, { do: "defragment", restart: false, successor: undefined });
        });

        it("needs room on the volume for the copy", () => {
            const own = server({ space: space(1700, 500) });
            assert.equal(decide({ server: own, disk: { freeBytes: 510 * 2 ** 20 } }).do, "nothing");
        });

        describe("a large database", () => {
            const [large, nearQuota] = [{ space: space(1000, 400) }, { space: space(1700, 400) }];
            const how = (restart: boolean, successor?: string) => ({ do: "defragment", restart, successor });

            it("restarts the member, so that its clients move, and moves the leadership first", () => {
                assert.deepEqual(decide({ server: server(large) }), how(true));
                assert.deepEqual(decide({ ...leading(large), ready: ["m-0", "m-2"] }), how(true, "m-2"));
            });

            it("is defragmented online where a restart would cost the quorum", () => {
                const pair = { voters: ["m-0", "m-1"], peers: [peer("m-1")] };
                assert.deepEqual(decide({ ...leading(large), ...pair }), how(false, "m-1"));
                assert.deepEqual(decide({ ...leading(large), voters: ["m-0"], peers: [] }), how(false));
            });

            it("waits while the member may not restart, until it nears the quota", () => {
                assert.equal(decide({ server: server(large), mayRestart: false }).do, "nothing");
                assert.deepEqual(decide({ server: server(nearQuota), mayRestart: false }), how(false));
            });

            it("waits for a member that may only be restarting, and not for long while writes are refused", () => {
                const alarmed = server({ ...nearQuota, alarms: [{ kind: alarmKinds.noSpace, memberId: "1" }] });
                const after = (seconds: number, change: Partial<EtcdObservation>) =>
                    decide({ server: alarmed, peers: [peer("m-1")], absentSeconds: { "m-2": seconds }, ...change }).do;
                const defragmenting = [peer("m-1"), peer("m-2", { serving: false, defragmentsAtStart: true })];
                assert.deepEqual([after(19, {}), after(20, {})], ["nothing", "defragment"]);
                assert.equal(after(500, { peers: defragmenting }), "nothing");
                assert.equal(after(500, { server: server(nearQuota) }), "nothing");
            });

            it("is defragmented at one start only, whether or not that works", () => {
                const starting = { defragmentsAtStart: true, server: undefined };
                const crash = { count: 1, exitCode: 1, message: "" };
                assertSays(decide(starting), "nothing", /^defragmenting/);
                assert.deepEqual(decide({ ...starting, crash }), { do: "end-defragmentation", succeeded: false });
                assert.deepEqual(decide({ ...starting, server: server() }), {
                    do: "end-defragmentation",
                    succeeded: true,
                });
            });
        });

        it("takes the leader last", () => {
            const peers = [peer("m-1", { space: wasteful }), peer("m-2")];
            assert.equal(decide({ ...leading({ space: wasteful }), peers }).do, "nothing");
            assert.equal(decide({ server: server({ space: wasteful }), peers }).do, "defragment");
        });
    });

    describe("when the leader's pod is not ready", () => {
        const unready = (seconds: number) => ({ unreadyLeader: { member: "m-1", seconds }, ready: ["m-0", "m-2"] });

        it("takes the leadership after 8 s, one follower after another", () => {
            assert.equal(decide(unready(7)).do, "nothing");
            assert.deepEqual(decide(unready(8)), { do: "take-leadership", from: "m-1", id: "id-of-m-0" });
            assert.equal(decide({ ...unready(8), self: "m-2" }).do, "nothing");
            assert.equal(decide({ ...unready(11), self: "m-2" }).do, "take-leadership");
        });

        it("leaves that to others if it is no better itself", () => {
            assert.equal(decide({ ...unready(60), ready: ["m-2"] }).do, "nothing");
            assert.equal(decide({ ...unready(60), disk: { fault: "full", freeBytes: 0 } }).do, "nothing");
        });
    });

    describe("when its disk takes no writes", () => {
        const [stalled, filled] = (["stalled", "full"] as const).map((fault) => ({ disk: { ...roomy, fault } }));
        const stuck = { ...stalled, server: undefined };

        it("gives the leadership to a member with a sound disk, if there is one", () => {
            const peers = [peer("m-1", { diskFault: "full" }), peer("m-2")];
            const step = decide({ ...leading(), ...filled, peers });
            assert.deepEqual(step, { do: "transfer-leadership", to: "m-2", why: "its disk is full" });
            assert.equal(decide({ ...leading(), ...stalled }).do, "transfer-leadership");
            assertSays(
                decide({ ...leading(), ...filled, peers: [peers[0]] }),
                "nothing",
                /^leading, but its disk is full/,
            );
        });

        it("stops an etcd that hangs on it, so that its clients move", () => {
            assertSays(decide(stuck), "restart-pod", /its disk is stalled/);
        });

        const reasons: Record<string, Partial<EtcdObservation>> = {
            "that still serves": stalled,
            "that is starting, and has no clients": { ...stuck, hasAnswered: false },
            "while the others lack a majority": { ...stuck, peers: onePeerDown },
            "while the others' disks stall too": {
                ...stuck,
                peers: [peer("m-1"), peer("m-2", { diskFault: "stalled" })],
            },
        };
        for (const [reason, change] of Object.entries(reasons))
            it(`stops no etcd ${reason}`, () => assertSays(decide(change), "nothing", /stalled disk/));
    });

    it("has the peers asked whenever a step depends on them, and not while idle", () => {
        const crash = { count: 2, exitCode: 1, message: "" };
        const alarmed = server({ alarms: [{ kind: alarmKinds.noSpace, memberId: "1" }] });
        const cases = [
            { crash },
            { server: alarmed },
            { server: server({ space: wasteful }) },
            { disk: { fault: "full" as const, freeBytes: 0 } },
            { server: server() },
            {},
        ];
        assert.deepEqual(
            cases.map((seen) => needsPeers({ disk: roomy, ...seen })),
            [true, true, true, true, false, false],
        );
    });
});
