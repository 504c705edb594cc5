import assert from "node:assert/strict";
import type { Report } from "../../agent/core/report";
import { againstReplacement, againstRestart, chooseSuccessor, type Reports } from "../../cli/disruptions/decide";
import { aReport, membershipsOf, three } from "./support/cluster";
import { type MemberSeen, observationOf } from "./support/status";

/** A report of null is a silent agent. */
function seen(
    members: Record<number, MemberSeen & { report?: Partial<Report> | null }> = {},
    more: object = {},
): Reports {
    const reports = three.flatMap((name, ordinal): [string, Report][] =>
        members[ordinal]?.report === null
            ? []
            : [[name, aReport(name, { leader: ordinal === 0, ...members[ordinal]?.report })]],
    );
    return { ...observationOf("mysql", members, more).cluster, reports: new Map(reports) };
}

const down = { ready: false, report: { serving: false, leader: false } };
const silent = { report: null };

describe("quorate restart", () => {
    it("goes ahead while the others are a sound majority", () =>
        assert.equal(againstRestart(seen(), "m-0"), undefined));

    const rebuilding = membershipsOf(three, { "m-2": { volume: "volume-of-m-2", phase: "rebuilding" } });
    const doubts = {
        "is down": seen({ 2: down }),
        "is silent": seen({ 2: silent }),
        "is out of its Services": seen({ 2: { ready: false } }),
        "has a stalled disk": seen({ 2: { report: { diskFault: "stalled" } } }),
        "runs on another volume than the record's": seen({ 2: { report: { volume: "other" } } }),
        "has yet to catch up": seen({}, { record: { memberships: rebuilding } }),
    };
    for (const [doubt, situation] of Object.entries(doubts)) {
        it(`and replace refuse while another member ${doubt}`, () => {
            for (const against of [againstRestart, againstReplacement])
                assert.match(against(situation, "m-1"), /no majority without it/);
        });
    }

    it("does not take a silent agent for a server that has no vote", () => {
        assert.match(againstRestart(seen({ 1: { ...silent, ready: false }, 2: down }), "m-1"), /no majority/);
        assert.equal(againstRestart(seen({ 1: { ...silent, serverDown: true }, 2: down }), "m-1"), undefined);
    });

    it("is allowed in an outage, and replace never is", () => {
        const outage = seen({ 0: down, 1: down, 2: { ...silent, ready: false } });
        for (const member of three) {
            assert.equal(againstRestart(outage, member), undefined);
            assert.match(againstReplacement(outage, member), /no majority/);
        }
    });

    it("takes silent agents for an outage only if no pod is ready", () => {
        const unready = { ...silent, ready: false };
        assert.equal(againstRestart(seen({ 0: unready, 1: unready, 2: unready }), "m-1"), undefined);
        assert.match(againstRestart(seen({ 0: silent, 1: silent, 2: silent }), "m-1"), /no majority/);
    });

    it("spares a member that does not serve while another serves by its vote", () => {
        const beside = (memberList: string[]) => seen({ 0: { report: { memberList } }, 1: down, 2: down });
        assert.match(againstRestart(beside(three), "m-1"), /no majority/);
        assert.equal(againstRestart(beside(["m-0"]), "m-1"), undefined);
    });

    it("counts on no member that it cannot see", () => {
        const spread = { spec: { spread: {} } };
        assert.match(againstRestart(seen({}, spread), "m-0"), /other Kubernetes clusters/);
        assert.equal(againstRestart(seen({ 0: { report: { remotePeersUp: true } } }, spread), "m-0"), undefined);
        assert.match(againstRestart(seen({}, { record: { takeOver: { phase: "joining" } } }), "m-1"), /take-over/);
    });
});

describe("quorate replace", () => {
    it("refuses where the member could not join again", () => {
        assert.equal(againstReplacement(seen({ 1: down }), "m-1"), undefined);
        assert.match(againstReplacement(seen({ 0: { report: { lockedOut: "no login" } } }), "m-1"), /no login/);
        assert.match(againstReplacement(seen({}, { spec: { spread: {} } }), "m-1"), /spread/);
        assert.match(againstReplacement(seen({}, { record: { recoveringFrom: "m-0" } }), "m-1"), /recovering/);
    });
});

describe("quorate switchover", () => {
    const choice = (situation: Reports, asked?: string) =>
        chooseSuccessor(situation, situation.reports.get("m-0"), asked);

    it("takes the program's preferred member, and otherwise the first that is fit", () => {
        assert.deepEqual(choice(seen({}, { spec: { preferredLeader: "m-2" } })), { to: "m-2" });
        assert.deepEqual(choice(seen({ 1: { report: { lagging: true } } })), { to: "m-2" });
    });

    it("says why it cannot", () => {
        assert.deepEqual(choice(seen({ 1: { report: { cannotLead: "is 9 s behind" } } }), "m-1"), {
            why: "m-1 is 9 s behind",
        });
        assert.deepEqual(choice(seen({ 1: down, 2: silent })), { why: "m-1 does not serve, and m-2 does not answer" });
        assert.match((choice(seen({ 0: { report: { busyWith: "a schema change" } } })) as any).why, /a schema change/);
    });
});
