import assert from "node:assert/strict";
import type { Membership } from "../../agent/core/record";
import { decodeRecord, encodeRecord } from "../../agent/core/stored-formats";
import { isExpelled, majorityLacks, reasonToLeave } from "../../agent/engines/mysql/absences";
import { decideRestart } from "../../agent/engines/mysql/decide-restart";
import { aRecord, aReport, assertSays, membershipsOf, names, three, volumeOf } from "./support/cluster";

const inPhase = (phase: Membership["phase"], member: string) => ({ [member]: { volume: volumeOf(member), phase } });

describe("a MySQL member that is behind", () => {
    const memberships = membershipsOf(three, inPhase("behind", "m-2"));

    it("is recorded so only on the word of a majority that is established and serves", () => {
        const witness = (member: string, change = {}) => aReport(member, { memberList: ["m-0", "m-1"], ...change });
        const agree = (second: object, recorded = membershipsOf(three)) =>
            majorityLacks("m-2", recorded, [witness("m-0"), witness("m-1", second)]);
        assert.equal(agree({}), true);
        for (const doubt of [{ serving: false }, { memberList: three }, { memberList: undefined }, { volume: "other" }])
            assert.equal(agree(doubt), false);
        assert.equal(agree({}, membershipsOf(three, inPhase("rebuilding", "m-1"))), false);
    });

    it("may be left in a second group, and then one of the two ends, though neither has a majority", () => {
        const five = membershipsOf(names(5));
        const group = (memberList: string[], position = "g:1-9", change = {}) =>
            memberList.map((member) => aReport(member, { memberList, position, ...change }));
        const leaving = (...groups: ReturnType<typeof group>[]) =>
            groups.map(([{ member }]) => member).filter((primary) => reasonToLeave(primary, five, groups.flat()));
        assert.deepEqual(leaving(group(["m-2", "m-0"]), group(["m-1", "m-4"])), ["m-1"]);
        assert.deepEqual(leaving(group(["m-0"]), group(["m-3", "m-4"])), ["m-0"]);
        assert.deepEqual(leaving(group(["m-0"], "g:1-10"), group(["m-3", "m-4"])), ["m-3"]);
        assert.deepEqual(leaving(group(["m-0"])), []);
        const given = group(["m-3", "m-4"], "g:1-10", { volume: "other" });
        assert.equal(reasonToLeave("m-0", five, [...group(["m-0"]), ...given]), undefined);
        const unread = group(["m-0"], "", { position: undefined });
        assert.equal(reasonToLeave("m-0", five, [...unread, ...group(["m-3"])]), undefined);
    });

    it("is rebuilding to an earlier release's agent, which may establish it again", () => {
        const stored = JSON.parse(encodeRecord(aRecord({ memberships })));
        assert.equal(stored.seats["m-2"].standing, "rebuilding");
        assert.deepEqual(decodeRecord(JSON.stringify(stored)).memberships, memberships);
        stored.seats["m-2"].standing = "established";
        assert.deepEqual(decodeRecord(JSON.stringify(stored)).memberships, membershipsOf(three));
    });

    describe("in a restart of the group", () => {
        const restart = (positions: Record<string, string>, change = {}) =>
            decideRestart(
                { self: "m-0", memberships, transactions: "g:1-9", lost: [], ...change },
                Object.entries(positions).map(([member, position]) => aReport(member, { position })),
            );

        it("is not waited for, and does not stand in for an established member", () => {
            assert.deepEqual(restart({ "m-1": "g:1-9" }), { do: "bootstrap" });
            assertSays(restart({ "m-2": "g:1-3" }), "nothing", /waits for m-1 or/);
        });

        it("is waited for, and counts, once another member has lost its volume", () => {
            assertSays(restart({}, { lost: ["m-1"] }), "nothing", /waits for m-2 or/);
            assert.deepEqual(restart({ "m-2": "g:1-3" }, { lost: ["m-1"] }), { do: "bootstrap" });
            const ofFive = { memberships: membershipsOf(names(5), inPhase("behind", "m-4")), lost: ["m-3"] };
            assertSays(restart({ "m-1": "g:1", "m-2": "g:1" }, ofFive), "nothing", /waits for m-4 or/);
        });

        it("starts the group only if it has more than all others", () => {
            assertSays(restart({ "m-1": "g:1-9", "m-2": "g:1-10" }), "nothing", /for m-2 to start/);
            const first = { memberships: membershipsOf(three, inPhase("behind", "m-0")) };
            assertSays(restart({ "m-1": "g:1-9", "m-2": "g:1-9" }, first), "nothing", /for m-1 to start/);
        });
    });
});

describe("a primary that has been away", () => {
    const memberships = Object.fromEntries(["a", "b", "c"].map((name) => [name, { phase: "established" as const }]));
    const hears = (serving: boolean, ...memberList: string[]) =>
        isExpelled("a", memberships, [{ serving, memberList } as any]);

    it("knows from one peer that a majority has gone on without it", () => assert.ok(hears(true, "b", "c")));

    it("learns nothing from a peer that lists it, is in a minority or does not serve", () =>
        assert.deepEqual(
            [hears(true, "a", "b", "c"), hears(true, "b"), hears(false, "b", "c")],
            [false, false, false],
        ));
});
