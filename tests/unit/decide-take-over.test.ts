import assert from "node:assert/strict";
import type { TakeOverPhase, TakeOverRecord, TakeOverSpec } from "../../agent/contract/take-over";
import { decideStart, type StartObservation } from "../../agent/core/decide/start";
import type { EtcdObservation } from "../../agent/engines/etcd/observation";
import { decideLeave, type Listed } from "../../agent/engines/etcd/take-over/decide-leave";
import { decideInTakeOver } from "../../agent/engines/etcd/take-over/decide-member";
import { decideTakeOver, type TakeOverObservation } from "../../agent/engines/etcd/take-over/decide-rollout";
import { peerSetupOf } from "../../agent/engines/etcd/take-over/peer-setup";
import { aRecord, assertSays, three } from "./support/cluster";
import { gone, observationOf, outdated, type Situation, unready } from "./support/rollout";

const inPhase = (phase: TakeOverPhase, change: Partial<TakeOverRecord> = {}): TakeOverRecord => ({
    ...{ phase, clusterId: "1", version: "3.7", peerTls: true, auth: false, clientUrls: [], ...change },
});

interface TakingOver extends Situation, Partial<Pick<TakeOverObservation, "old" | "joins">> {
    /** Null leaves the argument out. */
    wanted?: Partial<TakeOverSpec> | null;
    /** Whether each old member on the list is connected. */
    connected?: boolean[];
    status?: object;
    found?: Partial<TakeOverRecord>;
}

function decide(
    phase: TakeOverPhase | undefined,
    { wanted, connected = [true, true, true], status, found, old, joins = {}, ...situation }: TakingOver = {},
): any {
    const takeOver = phase && inPhase(phase, found);
    const oldMembers = connected.map((each, index) => ({ name: `old/${index}`, learner: false, connected: each }));
    const report = { takeOver: { setup: peerSetupOf(takeOver, "m-0"), urlIsListed: true, oldMembers, ...status } };
    const seen = observationOf({
        ...situation,
        spec: { ...situation.spec, takeOver: wanted === null ? undefined : { endpoints: [], ...wanted } },
        record: situation.record === null ? null : { ...situation.record, takeOver },
        all: {
            ...situation.all,
            report: situation.all?.report === null ? null : { ...report, ...situation.all?.report },
        },
    });
    return decideTakeOver({ ...seen, old, joins } as TakeOverObservation);
}

const enters = (phase: TakeOverPhase) => ({ do: "enter-phase", phase });
const [remove, abandon] = [{ removeOldMembers: true }, { abandon: true }] as const;

describe("an update with takeOver", () => {
    const empty = { report: null, volumeInfo: { volume: "v", holdsData: false } };

    it("checks the old cluster at once, and the pods only when all of them run the present template", () => {
        assert.deepEqual(decide(undefined, { record: null, all: empty }), { do: "check" });
        const { waiting } = decide(undefined, { record: null, all: empty, members: { 2: gone } });
        assert.equal(waiting.do, "wait");
    });

    it("refuses the second step before the first", () =>
        assertSays(decide(undefined, { record: null, all: empty, wanted: remove }), "fail", /have not joined yet/));

    it("takes up a new CA before the checks, which look at the certificate that it issues", () => {
        const step = decide(undefined, { record: null, all: empty, authorityChange: "rotate" });
        assert.deepEqual(step, { do: "change-authority", change: "rotate" });
    });

    it("refuses what a preview would have", () => {
        assertSays(decide(undefined), "fail", /exists already/);
        assertSays(decide("joining", { wanted: null }), "fail", /never had its second step/);
        assertSays(decide("removing", { wanted: null }), "fail", /not complete/);
        assertSays(decide("removing", { wanted: abandon }), "fail", /being removed/);
        assertSays(decide("joining", { found: { version: "3.6" } }), "fail", /joined the old cluster with 3.6/);
        assertSays(decide("joining", { found: { auth: true }, wanted: remove }), "fail", /auth.enabled/);
    });

    it("ends the first step without touching users", () => {
        assert.deepEqual(decide("joining", { provisioned: false }), { do: "finish" });
    });

    it("names the hooks when a member has to join again and again", () => {
        assert.equal(decide("joining", { joins: { "m-1": 3 } }).do, "finish");
        assertSays(decide("joining", { joins: { "m-1": 4 } }), "fail", /^m-1 .*hooks or operator/);
    });

    it("begins the second step only when asked, with every member serving and one of them leading", () => {
        assert.deepEqual(decide("joining", { wanted: remove }), enters("removing"));
        assert.equal(decide("joining", { wanted: remove, members: { 2: unready } }).do, "wait");
        assert.equal(decide("joining", { wanted: remove, leader: null }).do, "wait");
    });

    it("counts the old members before a restart, and lets the second step get rid of dead ones", () => {
        assert.equal(decide("joining", { all: outdated, connected: [true, false, true] }).do, "restart");
        const twoDown = { all: outdated, connected: [true, false, false] };
        assertSays(decide("joining", twoDown), "wait", /old\/1, old\/2, without which/);
        assert.deepEqual(decide("joining", { ...twoDown, wanted: remove }), enters("removing"));
    });

    it("removes dead old members first, and live ones only while every new one serves", () => {
        const removes = (member: string) => ({ do: "remove-from-list", member, through: "m-0" });
        assert.deepEqual(decide("removing"), removes("old/0"));
        assert.deepEqual(decide("removing", { connected: [true, false], members: { 2: unready } }), removes("old/1"));
        assert.equal(decide("removing", { members: { 2: unready } }).do, "wait");
        assert.deepEqual(decide("trusting-own-ca", { connected: [true] }), removes("old/0"));
    });

    it("provisions users before it leaves the old credentials behind, and then takes each phase in turn", () => {
        const alone = { connected: [] };
        assert.equal(decide("removing", { ...alone, provisioned: false }).do, "provision");
        assert.deepEqual(decide("removing", alone), enters("trusting-own-ca"));
        assert.deepEqual(decide("trusting-own-ca", alone), enters("showing-own-certificate"));
        assert.deepEqual(decide("showing-own-certificate", alone), enters("complete"));
        assert.deepEqual(decide("complete", { ...alone, wanted: null }), { do: "finish" });
    });

    it("goes on only once each member runs the phase's setup, under a listed URL", () => {
        const stale = { connected: [], status: { setup: peerSetupOf(inPhase("removing"), "m-0") } };
        assertSays(decide("trusting-own-ca", stale), "wait", /m-0 to read the cluster record/);
        const unlisted = { connected: [], status: { urlIsListed: false }, all: outdated };
        assertSays(decide("showing-own-certificate", unlisted), "wait", /update its peer URL/);
    });

    it("lets one member at a time move from HTTP to TLS, the leader last", () => {
        const movedAfter = (movedToHttps: string[]) => {
            const found = { peerTls: false, movedToHttps };
            const members = three.map((name) => {
                const setup = peerSetupOf(inPhase("showing-own-certificate", found), name);
                return { report: { takeOver: { setup } } as object };
            });
            const step = decide("showing-own-certificate", { found, members });
            return step.change?.takeOver.movedToHttps.at(-1) ?? step.phase;
        };
        assert.deepEqual([[], ["m-1"], ["m-1", "m-2"], three].map(movedAfter), ["m-1", "m-2", "m-0", "complete"]);
    });

    it("stops the pods of an abandoned take-over only once no member is listed", () => {
        assert.deepEqual(decide("joining", { wanted: abandon }), enters("abandoning"));
        assert.deepEqual(decide("abandoning", { wanted: abandon, old: { ownListed: 1 } }), { do: "leave" });
        const left = { wanted: abandon, old: { ownListed: 0 } };
        assert.deepEqual(decide("abandoning", left), { do: "scale", to: 0 });
        assert.equal(decide("abandoning", { ...left, scale: 0 }).do, "wait");
        assert.deepEqual(decide("abandoning", { ...left, scale: 0, all: gone }), enters("abandoned"));
        assert.deepEqual(decide("abandoned", { wanted: abandon, scale: 0, all: gone }), {
            do: "finish",
            abandoned: true,
        });
    });

    it("brings the members back for an old cluster that has no quorum without them", () => {
        const down = { old: { failure: "no answer" }, scale: 1 };
        assert.deepEqual(decide("abandoning", { ...down, wanted: abandon }), { do: "scale", to: 3 });
        assert.deepEqual(decide("abandoning", down), enters("joining"));
    });

    it("recovers from the new members only if the old cluster is silent, and is to go", () => {
        const outage = { spec: { triggers: { recover: "1" } }, all: unready, leader: null, outageSeconds: 200 };
        const [silent, used] = [{ failure: "no answer" }, { do: "record", change: { recovered: "1" } }];
        assert.deepEqual(decide("joining", { ...outage, old: { ownListed: 3 }, wanted: remove }), used);
        assert.deepEqual(decide("removing", { ...outage, all: undefined }), used);
        assertSays(decide("joining", { ...outage, old: silent }), "fail", /set takeOver.removeOldMembers too/);
        assert.equal(decide("joining", { ...outage, old: silent, wanted: remove, outageSeconds: 1 }).do, "wait");
        assert.deepEqual(decide("joining", { ...outage, old: silent, wanted: remove }), enters("removing"));
    });
});

describe("a member's start in a take-over", () => {
    function start(phase: TakeOverPhase | undefined, holdsData = false) {
        const record = phase && aRecord({ takeOver: inPhase(phase), initialMembers: {} });
        const [volume, marker] = ["volume-of-m-0", { format: 1, member: "m-0", record } as const];
        const volumes = Object.fromEntries(three.map((member) => [member, { volume, holdsData, record }]));
        const seen = {
            self: "m-0",
            desired: three,
            version: "3.7",
            foreignFiles: [],
            othersServe: true,
            takesOver: true,
        };
        return decideStart({ ...seen, marker: { ...marker, volume }, holdsData, record, volumes } as StartObservation);
    }

    it("never bootstraps, and joins only while the take-over goes on", () => {
        assert.deepEqual(
            [start(undefined), start("abandoned", true)],
            [{ do: "await-checks" }, { do: "await-checks" }],
        );
        assert.deepEqual(start("joining"), { do: "start", start: "join" });
        assertSays(start("abandoning"), "wait", /abandoned/);
    });

    it("resumes while it is abandoned, since leaving may need its vote", () => {
        assert.deepEqual(start("abandoning", true), { do: "start", start: "resume" });
    });
});

describe("a sidecar in a take-over", () => {
    const entry = { id: "7", name: "m-1", peerUrls: [], clientUrls: [], isLearner: true };
    const decideAs = (takeOver: object, server?: object, more: object = {}) =>
        decideInTakeOver({
            ...{ self: "m-1", voters: three, ready: three, started: true, disk: {}, recovery: {}, ...more },
            server: server && { id: "7", hasLeader: true, revision: 100n, ...server },
            takeOver: { phase: "joining", ...takeOver },
        } as EtcdObservation);

    it("asks for its promotion only once it has applied what the cluster had a moment ago", () => {
        const at = (revisionBefore?: bigint) => decideAs({ fromOld: { entry, revisionBefore } }, { learner: true });
        assert.deepEqual([at(100n), at(101n), at()], [{ do: "ask-for-promotion", id: "7" }, undefined, undefined]);
    });

    it("joins anew if a majority does not list it, and not while none answers", () => {
        assertSays(decideAs({ fromOld: {} }), "set-data-aside", /hooks or operator/);
        assert.deepEqual([decideAs({}), decideAs({ fromOld: { entry } })], [undefined, undefined]);
        assertSays(decideAs({ phase: "abandoning", fromOld: {} }), "nothing", /leaving/);
    });

    it("keeps its data in the second step, whatever the old members say", () =>
        assert.equal(decideAs({ phase: "removing", fromOld: {} }), undefined));

    it("takes the lead from an old member in its turn, if it is ready and its disk is sound", () => {
        const after = (seconds: number, more?: object) =>
            decideAs({ oldLeader: { member: entry, seconds } }, {}, more)?.do;
        assert.deepEqual(
            [after(3), after(4), after(1, { ready: ["m-1"] })],
            [undefined, "take-old-leadership", "take-old-leadership"],
        );
        assert.deepEqual([after(9, { ready: [] }), after(9, { disk: { fault: "full" } })], [undefined, undefined]);
    });
});

describe("leaving the old cluster", () => {
    const listed = (name: string, change: Partial<Listed> = {}): Listed => ({
        ...{ id: name, name, old: name.startsWith("old"), learner: false, serving: true, leader: false, ...change },
    });
    const old = [listed("old-0"), listed("old-1"), listed("old-2", { serving: false })];
    const next = (members: Listed[], seconds = 0) => {
        const step = decideLeave(members, seconds);
        return step.do === "remove" ? step.member.name : step.do === "wait" ? step.why : step.do;
    };

    it("takes those that are down first, and the leader last", () => {
        const [leader, follower, down] = [listed("a", { leader: true }), listed("b"), listed("c", { serving: false })];
        assert.equal(next([...old, leader, follower, down]), "c");
        assert.equal(next([...old, leader, follower]), "b");
        assert.match(next([...old, leader]), /a to transfer the leadership/);
        assert.equal(next([...old, leader], 5), "a");
        assert.equal(next(old), "finish");
    });

    it("keeps every voter while the old members would have no quorum by themselves", () => {
        assert.match(next([...old.slice(1), listed("a")]), /waiting for old-2/);
        assert.match(next([listed("a"), listed("b")]), /no old member is left/);
        assert.equal(next([...old.slice(1), listed("a", { learner: true, serving: false })]), "a");
    });
});
