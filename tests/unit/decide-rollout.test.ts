import assert from "node:assert/strict";
import { disruptiveSteps, timeouts } from "../../agent/core/decide/rollout-steps";
import { aRecord, assertSays, names, membershipsOf, three } from "./support/cluster";
import { decideIn, gone, type MemberChange, outdated, type Situation, unready } from "./support/rollout";

const why = "its pod template changed";
const crashing: MemberChange = { pod: { ready: false, serverRunning: false, fault: "unknown flag" }, report: null };

describe("decideRollout", () => {
    describe("on a cluster that matches the spec", () => {
        it("brings accounts in line through the leader, and only then finishes", () => {
            assert.deepEqual(decideIn({ leader: 1, provisioned: false }), { do: "provision", through: "m-1" });
            assert.deepEqual(decideIn(), { do: "finish" });
        });

        it("does not finish without a leader", () => {
            assertSays(decideIn({ leader: null }), "wait", /for a leader/);
        });

        const doubts: Record<string, MemberChange> = {
            "is not ready": { pod: { ready: false } },
            "does not serve": { report: { serving: false } },
            "does not answer": { report: null },
            "is stopping": { pod: { terminating: true } },
            "has not seen this spec": { report: { revision: "former" } },
            "has not taken up the authorities": { report: { trust: "former" } },
        };
        for (const [doubt, change] of Object.entries(doubts)) {
            it(`does not finish while a member ${doubt}`, () => {
                assertSays(decideIn({ members: { 1: change } }), "wait", /^waiting for m-1 /);
            });
        }

        it("does not finish while a member serves in a group of its own", () => {
            const members = { 0: { report: { memberList: ["m-0", "m-1"] } }, 2: { report: { memberList: ["m-2"] } } };
            assertSays(decideIn({ members }), "wait", /for m-2 to join the group of m-0/);
        });

        it("does not finish before a rebuilt member has caught up", () => {
            const memberships = membershipsOf(three, { "m-2": { volume: "volume-of-m-2", phase: "rebuilding" } });
            assertSays(decideIn({ record: { memberships } }), "wait", /^waiting for m-2 /);
        });

        it("names the silent member, and not those that wait for it, in its own words", () => {
            const members = { 2: { pod: { ready: false, state: "not scheduled: no room" }, report: null } };
            const step = decideIn({ leader: null, all: unready, members });
            assert.deepEqual(step, { do: "wait", why: "waiting for m-2 (not scheduled: no room)", member: "m-2" });
        });

        it("transfers the leadership to the preferred member", () => {
            const spec = { preferredLeader: "m-2" };
            assert.deepEqual(decideIn({ spec }), { do: "transfer-leadership", from: "m-0", to: "m-2" });
            assert.deepEqual(decideIn({ spec, leader: 2 }), { do: "finish" });
        });
    });

    describe("before the cluster is bootstrapped", () => {
        const unfounded: Situation = { record: null, all: { ...unready, report: null, volumeInfo: undefined } };

        it("starts all initial members at once, and waits for the one that has not reported", () => {
            assert.deepEqual(decideIn({ ...unfounded, scale: 1 }), { do: "scale", to: 3 });
            const members = { 0: { volumeInfo: { volume: "new", holdsData: false } } };
            assertSays(decideIn({ ...unfounded, members }), "wait", /m-1 \(starting\)/);
        });

        it("resumes from volumes that outlived a destroy, at the size that they had", () => {
            const record = aRecord({ memberships: membershipsOf(names(5)) });
            const members = { 4: { volumeInfo: { volume: "kept", holdsData: true, record } } };
            assert.deepEqual(decideIn({ ...unfounded, members }), { do: "restore-record", record });
            assert.deepEqual(decideIn({ record, scale: 1 }), { do: "scale", to: 5 });
        });

        it("fails with the cause of a wrong image, and replaces the pod once that is corrected", () => {
            const broken = { ...crashing, faultSeconds: timeouts.faultSeconds + 1 };
            assert.deepEqual(decideIn({ ...unfounded, members: { 0: broken } }), {
                do: "fail",
                why: "m-0: unknown flag",
            });
            const corrected = decideIn({ ...unfounded, members: { 0: broken }, podRevision: "corrected" });
            assert.deepEqual(corrected, { do: "replace-pod", member: "m-0", why });
        });

        it("replaces a pod that the anti-affinity of earlier pods kept off its node, once those are gone", () => {
            const after = (unreadySeconds: number, reason: string, other = {}) => {
                const state = `not scheduled: 0/3 nodes are available: 1 node(s) didn't ${reason} anti-affinity rules.`;
                const pending = { pod: { ready: false, serverRunning: false, state }, report: null, unreadySeconds };
                return decideIn({ members: { 0: pending, 1: other } }).do;
            };
            const [long, repelled] = [timeouts.unreadySeconds + 1, "satisfy existing pods"];
            assert.equal(after(long, repelled), "replace-pod");
            assert.equal(after(timeouts.unreadySeconds, repelled), "wait");
            assert.equal(after(long, repelled, { pod: { revision: "former" } }), "wait");
            assert.equal(after(long, "match pod"), "wait");
        });

        it("corrects storage that could not be had, once the pods are gone, and never with a bound volume", () => {
            const spec = { storage: { bytes: 2 ** 30, size: "1Gi", className: "real" } };
            const unbound = { ...unfounded.all, claim: { bound: false, bytes: 2 ** 30 } };
            const wrong = { ...unfounded, spec, all: unbound };
            assert.deepEqual(decideIn(wrong), { do: "scale", to: 0 });
            assertSays(decideIn({ ...wrong, scale: 0 }), "wait", /pods to go/);
            assert.deepEqual(decideIn({ ...wrong, scale: 0, all: { ...unbound, ...gone } }), { do: "correct-claims" });
            assert.equal(decideIn({ ...wrong, members: { 2: { claim: { bound: true, bytes: 1 } } } }).do, "wait");
        });
    });

    describe("for a changed pod template", () => {
        it("restarts followers first, from the top, and the leader last", () => {
            const restart = (member: string): object => ({ do: "restart", member, why, alone: false });
            assert.deepEqual(decideIn({ leader: 2, all: outdated }), restart("m-1"));
            assert.deepEqual(decideIn({ leader: 2, members: { 0: outdated, 2: outdated } }), restart("m-0"));
            assert.deepEqual(decideIn({ leader: 2, members: { 2: outdated } }), restart("m-2"));
        });

        it("pauses before the leader's restart while no other member could lead, or while it would cut work short", () => {
            const behind = { report: { cannotLead: "is behind" } };
            const step = decideIn({ members: { 0: outdated, 1: behind, 2: behind } });
            assertSays(step, "wait", /move the leadership from m-0, as m-1 is behind, and m-2 is behind/);
            assert.equal(decideIn({ members: { 0: outdated, 1: behind } }).do, "restart");
            const busy = { ...outdated, report: { busyWith: "a schema change" } };
            assertSays(decideIn({ members: { 0: busy } }), "wait", /as it is running a schema change/);
            const members = { 2: { report: busy.report } };
            for (const spec of [{ preferredLeader: "m-0" }, { replicas: 1 }])
                assertSays(decideIn({ leader: 2, members, spec }), "wait", /as it is running a schema change/);
        });

        it("takes no second member down while a node failure keeps one away", () => {
            assertSays(decideIn({ all: outdated, members: { 1: gone } }), "wait", /m-1 \(it has no pod\)/);
        });

        it("restarts a single member although that means downtime", () => {
            assert.deepEqual(decideIn({ size: 1, all: outdated }), { do: "restart", member: "m-0", why, alone: true });
        });

        it("stops at the first member that rejects it, and fails with the server's message if that lasts", () => {
            const after = (faultSeconds: number): Situation => ({
                members: { 0: outdated, 1: outdated, 2: { ...crashing, faultSeconds } },
            });
            assertSays(decideIn(after(timeouts.faultSeconds)), "wait", /m-2 \(unknown flag\)/);
            assert.deepEqual(decideIn(after(timeouts.faultSeconds + 1)), { do: "fail", why: "m-2: unknown flag" });
        });

        it("does not blame a crash on data that a recovery has given up", () => {
            const members = { 2: { pod: crashing.pod, report: { serving: false }, faultSeconds: 60 } };
            assert.equal(decideIn({ members }).do, "fail");
            const memberships = { ...membershipsOf(three), "m-2": { phase: "joining" as const } };
            assertSays(decideIn({ members, record: { memberships } }), "wait", /m-2/);
        });

        it("replaces the broken pod at once when the change is reverted", () => {
            const members = { 2: { pod: { ...crashing.pod, revision: "rejected" }, report: null, faultSeconds: 60 } };
            assert.deepEqual(decideIn({ members }), { do: "replace-pod", member: "m-2", why });
        });

        it("does not take a member that an election made unready for a broken one", () => {
            const pod = { ready: false, revision: "former" };
            const after = (notServingSeconds: number, serving = false): Situation => ({
                members: { 1: { pod, report: { serving }, unreadySeconds: 60, notServingSeconds } },
            });
            assert.equal(decideIn(after(timeouts.unreadySeconds)).do, "wait");
            assert.equal(decideIn(after(timeouts.unreadySeconds + 1, true)).do, "wait");
            assert.equal(decideIn(after(timeouts.unreadySeconds + 1)).do, "replace-pod");
        });

        it("takes the Lease for each step that removes a serving member or its lead", () => {
            for (const step of ["restart", "transfer-leadership", "remove-membership", "remove-from-list"] as const)
                assert.ok(disruptiveSteps.includes(step), step);
        });
    });

    describe("for changed settings", () => {
        it("tries them on a running replica first, and restarts it only if it asks", () => {
            const all = { report: { unconfigured: true } };
            assert.deepEqual(decideIn({ all }), { do: "reconfigure", member: "m-2" });
            const step = decideIn({ all, members: { 2: { report: { restartFor: "its settings changed" } } } });
            assert.deepEqual(step, { do: "restart", member: "m-2", why: "its settings changed", alone: false });
        });

        it("changes the authority only once every member has taken up the last change", () => {
            assert.deepEqual(decideIn({ authorityChange: "retire" }), { do: "change-authority", change: "retire" });
            const members = { 1: { report: { restartFor: "the certificate authorities changed" } } };
            assert.equal(decideIn({ authorityChange: "retire", members }).do, "restart");
        });
    });

    describe("for more members", () => {
        const growing = { size: 1, spec: { replicas: 3 } };
        const memberships = membershipsOf(["m-0"], { "m-1": { phase: "joining" } });

        it("counts a quorum of the present members, not of those asked for, and adds one", () => {
            assert.deepEqual(decideIn(growing), { do: "add-membership", member: "m-1" });
        });

        it("starts that one's pod, and adds no other until it serves", () => {
            assert.deepEqual(decideIn({ ...growing, record: { memberships } }), { do: "scale", to: 2 });
            assertSays(decideIn({ ...growing, record: { memberships }, scale: 2 }), "wait", /for m-1/);
        });

        it("waits for a former pod of that name to go", () => {
            const former = { pod: { terminating: true }, report: null };
            const step = decideIn({
                size: 2,
                scale: 1,
                spec: { replicas: 3 },
                record: { memberships: membershipsOf(["m-0"]) },
                all: { report: { memberList: ["m-0"] } },
                members: { 1: former },
            });
            assertSays(step, "wait", /the former m-1 to stop/);
        });

        it("grows a single member before restarting it, so that the restart costs no downtime", () => {
            assert.equal(decideIn({ ...growing, all: outdated }).do, "add-membership");
        });

        it("tries a new template on the present members before it adds more", () => {
            assert.equal(decideIn({ spec: { replicas: 5 }, all: outdated }).do, "restart");
        });

        it("can be reverted although the new member never served, but not while another is down", () => {
            const failed = { size: 4, spec: { replicas: 3 } };
            assert.deepEqual(decideIn({ ...failed, members: { 3: gone } }), { do: "remove-membership", member: "m-3" });
            assert.equal(decideIn({ ...failed, members: { 1: gone, 3: gone } }).do, "wait");
        });
    });

    describe("for fewer members", () => {
        const spec = { replicas: 1 };
        const former = { spec, record: { memberships: membershipsOf(names(2)), leaving: "volume-of-m-2" } };
        const unlisted = { all: { report: { memberList: names(2) } }, members: { 2: unready } };

        it("moves the leadership off a leaving primary first, straight to the member that stays", () => {
            assert.deepEqual(decideIn({ spec, leader: 2 }), { do: "transfer-leadership", from: "m-2", to: "m-0" });
        });

        it("removes the last member from the record", () => {
            assert.deepEqual(decideIn({ spec }), { do: "remove-membership", member: "m-2" });
        });

        it("takes it off the member list once its clients have left", () => {
            assertSays(decideIn(former), "wait", /clients to leave m-2/);
            const members = { 2: { pod: { ready: false }, unreadySeconds: timeouts.drainSeconds } };
            assert.deepEqual(decideIn({ ...former, members }), {
                do: "remove-from-list",
                member: "m-2",
                through: "m-0",
            });
        });

        it("has it transfer the leadership if it was elected meanwhile", () => {
            assert.deepEqual(decideIn({ ...former, leader: 2 }), { do: "transfer-leadership", from: "m-2" });
        });

        it("replaces its broken pod too, since the others may need its vote to remove it", () => {
            const members = { 2: { pod: { ...crashing.pod, revision: "rejected" }, report: null } };
            const step = decideIn({ ...former, leader: null, all: unready, members });
            assert.deepEqual(step, { do: "replace-pod", member: "m-2", why });
        });

        it("stops its pod only after the leader no longer counts it", () => {
            assert.deepEqual(decideIn({ ...former, scale: 2 }), { do: "scale", to: 3 });
            assert.deepEqual(decideIn({ ...former, ...unlisted }), { do: "record", change: { leaving: undefined } });
            const left = { ...unlisted, spec, record: { memberships: former.record.memberships } };
            assert.deepEqual(decideIn(left), { do: "scale", to: 2 });
            assert.equal(decideIn({ ...left, leader: null }).do, "wait");
        });

        it("does not take a member that has yet to see the spec for a broken one, while another is down", () => {
            assert.equal(decideIn({ spec, members: { 1: gone, 2: { report: { revision: "former" } } } }).do, "wait");
        });

        it("removes no serving member while another is down", () => {
            assertSays(decideIn({ spec, members: { 1: gone } }), "wait", /for m-1/);
        });
    });

    describe("for another version", () => {
        const old = { ...outdated, report: { version: "3.6.18" } };

        it("prepares, restarts, and records the version only when all members run it", () => {
            assert.deepEqual(decideIn({ record: { version: "3.6" }, all: old }), {
                do: "prepare-upgrade",
                through: "m-0",
            });
            const record = { version: "3.6", upgradingTo: "3.7" };
            assert.equal(decideIn({ record, members: { 0: old } }).do, "restart");
            assert.deepEqual(decideIn({ record }), {
                do: "record",
                change: { version: "3.7", upgradingTo: undefined },
            });
        });

        it("refuses a downgrade before it touches a pod", () => {
            const step = decideIn({
                spec: { version: "3.6" },
                all: { pod: { ...crashing.pod, revision: "former" }, report: null },
            });
            assertSays(step, "fail", /runs 3\.7 and cannot be downgraded/);
        });

        it("lets etcd go back while its members are mixed, but not MySQL", () => {
            const mixed = { record: { version: "3.6", upgradingTo: "3.7" }, all: { report: { version: "3.6.18" } } };
            const members = { 2: { ...outdated, report: { version: "3.7.5" } } };
            assert.equal(decideIn({ ...mixed, members, spec: { version: "3.6" } }).do, "restart");
            const step = decideIn({ ...mixed, members, spec: { version: "3.6", engine: "mysql" } });
            assertSays(step, "fail", /m-2 has upgraded its data to 3\.7\.5/);
        });

        it("fails at the first member whose image holds another version than the spec", () => {
            const members = { 0: outdated, 1: outdated, 2: { report: { version: "3.8.0" } } };
            assertSays(decideIn({ members }), "fail", /version is 3\.7, but the image runs 3\.8/);
        });
    });

    describe("for a member whose peers are in other clusters", () => {
        const spread = { size: 1, leader: null, spec: { spread: { "m-0": "a", "m-1": "b", "m-2": "c" } } };
        const alone = { pod: { ready: false }, report: { serving: false, remotePeersUp: false }, aloneSeconds: 30 };

        it("removes none of them, and needs no leader of its own", () => {
            assert.deepEqual(decideIn({ ...spread, leader: 0, all: { report: { memberList: three } } }), {
                do: "finish",
            });
            assert.deepEqual(decideIn(spread), { do: "finish" });
        });

        it("may finish without them the first time, and never after it has served", () => {
            const first = decideIn({ ...spread, all: alone, record: { version: undefined } });
            assert.deepEqual(first, { do: "finish", waitingForPeers: true });
            assert.equal(decideIn({ ...spread, all: alone }).do, "wait");
        });

        it("does not take a slow start for their absence", () => {
            const slow = { ...alone, unreadySeconds: 30, aloneSeconds: 1 };
            assert.equal(decideIn({ ...spread, all: slow, record: { version: undefined } }).do, "wait");
        });

        it("does not restart it while one of them is down", () => {
            const step = decideIn({ ...spread, all: { ...outdated, report: { remotePeersUp: false } } });
            assertSays(step, "wait", /other Kubernetes clusters/);
        });
    });
});
