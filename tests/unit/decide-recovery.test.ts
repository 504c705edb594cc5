import assert from "node:assert/strict";
import { timeouts } from "../../agent/core/decide/rollout-steps";
import { recoveryRecord, votersOf } from "../../agent/core/record";
import { mysqlRollout } from "../../agent/engines/mysql/rollout-policy";
import { aRecord, aReport, assertSays, membershipsOf, three } from "./support/cluster";
import { decideIn, gone, type MemberChange, type Situation } from "./support/rollout";

const at = (position: string): MemberChange => ({ pod: { ready: false }, report: { serving: false, position } });
const wiped: MemberChange = {
    pod: { ready: false, serverRunning: false },
    report: null,
    volumeInfo: { volume: "new", holdsData: false },
};
const asked = { triggers: { recover: "now" } };
const outage = (members: Situation["members"], more: Situation = {}): Situation => ({
    leader: null,
    spec: asked,
    outageSeconds: timeouts.outageSeconds,
    members,
    ...more,
});

describe("recovery from a lost majority", () => {
    const twoLost = { 0: wiped, 1: at("7"), 2: wiped };

    it("is never automatic, however long two of three members stay lost", () => {
        assert.equal(decideIn(outage(twoLost, { spec: {}, outageSeconds: 1e6 })).do, "wait");
    });

    it("restarts from the survivor when asked", () => {
        assert.deepEqual(decideIn(outage(twoLost)), { do: "recover", keep: ["m-1"] });
    });

    it("acts once for each request", () => {
        assert.equal(decideIn(outage(twoLost, { record: { recovered: "now" } })).do, "wait");
    });

    it("uses up a request made while the cluster serves, so that it cannot act in a later outage", () => {
        assert.deepEqual(decideIn({ spec: asked }), { do: "record", change: { recovered: "now" } });
    });

    it("uses it up as well while a member that is leaving leads", () => {
        const record = { memberships: membershipsOf(["m-0", "m-1"]), leaving: "volume-of-m-2" };
        const step = decideIn({ spec: asked, record, leader: 2 });
        assert.deepEqual(step, { do: "record", change: { recovered: "now" } });
    });

    it("first makes sure that the outage lasts", () => {
        assertSays(decideIn(outage(twoLost, { outageSeconds: timeouts.outageSeconds - 1 })), "wait", /making sure/);
    });

    it("leaves a majority time to come back by itself, and then takes the most advanced", () => {
        const members = { 0: at("9"), 1: at("10"), 2: gone };
        assert.equal(decideIn(outage(members)).do, "wait");
        assert.deepEqual(decideIn(outage(members, { outageSeconds: timeouts.startSeconds })), {
            do: "recover",
            keep: ["m-1"],
        });
    });

    it("waits for a member that is merely slow to start, but not for one without a node", () => {
        const third = (scheduled: boolean): Situation =>
            outage({ ...twoLost, 2: { pod: { scheduled, ready: false, serverRunning: false }, report: null } });
        assertSays(decideIn(third(true)), "wait", /for m-2/);
        assert.equal(decideIn(third(false)).do, "recover");
        assert.equal(decideIn({ ...third(true), outageSeconds: timeouts.startSeconds }).do, "recover");
    });

    it("waits for as long as a running server is reading its data", () => {
        const members = { ...twoLost, 2: { pod: { ready: false }, report: { serving: false } } };
        assertSays(decideIn(outage(members, { outageSeconds: 1e6 })), "wait", /for m-2/);
    });

    it("takes a half-rebuilt member only where no whole one is left", () => {
        const record = {
            memberships: membershipsOf(three, { "m-0": { volume: "volume-of-m-0", phase: "rebuilding" } }),
        };
        assert.deepEqual(decideIn(outage({ ...twoLost, 0: at("99") }, { record })), { do: "recover", keep: ["m-1"] });
        assert.deepEqual(decideIn(outage({ 0: at("99"), 1: wiped, 2: wiped }, { record })), {
            do: "recover",
            keep: ["m-0"],
        });
    });

    it("starts empty only when every claim says that it is", () => {
        assert.deepEqual(decideIn(outage({ 0: wiped, 1: wiped, 2: wiped })), { do: "bootstrap-again" });
        assertSays(decideIn(outage({ 0: wiped, 1: wiped, 2: gone })), "wait", /a member that holds data/);
    });

    it("makes the members that are not kept join anew, so that their history never returns", () => {
        const record = recoveryRecord(aRecord({ leaving: "former" }), ["m-1"], "now");
        assert.deepEqual(votersOf(record.memberships), ["m-1"]);
        assert.deepEqual(record.memberships["m-0"], { phase: "joining" });
        assert.deepEqual([record.recoveringFrom, record.recovered, record.leaving], ["m-1", "now", undefined]);
    });

    describe("in MySQL", () => {
        const survivors = (...positions: string[]) =>
            positions.map((position, ordinal) => aReport(`m-${ordinal}`, { position }));

        it("overrides the wait for one missing member at once, although the others are a majority", () => {
            const step = decideIn(
                outage({ 0: at("g:1-5"), 1: at("g:1-6"), 2: gone }, { spec: { ...asked, engine: "mysql" } }),
            );
            assert.deepEqual(step, { do: "recover", keep: ["m-1", "m-0"] });
        });

        it("drops a member whose transactions conflict with the most advanced", () => {
            assert.deepEqual(mysqlRollout.survivorsToKeep(survivors("g:1-3", "g:1-3,own:1", "g:1-9")), ["m-2", "m-0"]);
        });

        it("is not needed where a majority agrees and the rest are known to be lost", () => {
            assert.equal(mysqlRollout.recoversAlone(survivors("g:1-3", "g:1-4"), 3, 1), true);
            assert.equal(mysqlRollout.recoversAlone(survivors("g:1-3"), 3, 2), false);
            assert.equal(mysqlRollout.recoversAlone(survivors("g:1-3,own:1", "g:1-4"), 3, 1), false);
        });
    });
});
