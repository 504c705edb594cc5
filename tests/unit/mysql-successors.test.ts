import assert from "node:assert/strict";
import { Backlog, electionWeight } from "../../agent/engines/mysql/backlog";
import type { MysqlStatus } from "../../agent/engines/mysql/status";
import { suspectAmong } from "../../agent/engines/mysql/stuck-switchover";
import { caughtUpSuccessor, leastBehind } from "../../agent/engines/mysql/switchover";
import { decideTakeover } from "../../agent/engines/mysql/takeover";
import { aReport, names, three } from "./support/cluster";

describe("a MySQL member's backlog", () => {
    const reading = (executed: number, received: number) => ({
        executed: `g:1-${executed}`,
        received: `g:1-${received}`,
    });

    it("is nothing while each reading is applied by the next, however busy the group is", () => {
        const backlog = new Backlog();
        for (let second = 1; second < 5; second++)
            backlog.record(reading(second * 1000 - 50, second * 1000), second * 1000);
        assert.equal(backlog.seconds, 0);
    });

    it("is the wait of the oldest transaction that is not applied", () => {
        const backlog = new Backlog();
        const after = (second: number, executed: number) => (
            backlog.record(reading(executed, 10 + second), second * 1000),
            backlog.seconds
        );
        assert.deepEqual([after(0, 5), after(1, 5), after(2, 5), after(3, 11), after(4, 14)], [0, 1, 2, 1, 0]);
    });

    it("counts on through a day behind a lock, and ends when the member stops serving", () => {
        const backlog = new Backlog();
        for (let second = 0; second <= 86_400; second += 60) backlog.record(reading(5, 10 + second), second * 1000);
        assert.deepEqual([backlog.seconds, backlog.advancedAtMs], [86_400, -Infinity]);
        backlog.record(undefined, 86_401_000);
        assert.equal(backlog.seconds, 0);
    });

    it("lowers the member's weight in an election, but not to that of one which cannot write", () => {
        const weights = [0, 1, 10, 600, 1e9].map((seconds) => electionWeight(seconds, true));
        assert.deepEqual([...weights, electionWeight(0, false)], [50, 46, 36, 13, 1, 0]);
    });
});

describe("the successor in a switchover", () => {
    const replica = (member: string, executed?: string, change = {}) => ({
        ...aReport<MysqlStatus>(member, { executed }),
        podReady: true,
        ...change,
    });
    const chosen = (waitedSeconds: number, ...replicas: ReturnType<typeof replica>[]) =>
        caughtUpSuccessor({ replicas, committed: "g:1-9", waitedSeconds })?.member;

    it("is the preferred replica if that catches up within a second, and otherwise any that has", () => {
        assert.equal(chosen(0, replica("m-1", "g:1-9"), replica("m-2", "g:1-12")), "m-1");
        const [slow, quick] = [replica("m-1", "g:1-8"), replica("m-2", "g:1-9")];
        assert.deepEqual(
            [chosen(0.5, slow, quick), chosen(1, slow, quick), chosen(9, slow)],
            [undefined, "m-2", undefined],
        );
    });

    it("is none that clients could not write to", () => {
        for (const flaw of [{ podReady: false }, { cannotLead: "has a full volume" }, { lagging: true }])
            assert.equal(chosen(0, replica("m-1", "g:1-9", flaw), replica("m-2", "g:1-9")), "m-2");
    });

    it("may run an earlier release's agent", () => assert.equal(chosen(0, replica("m-1")), "m-1"));

    it("is the least behind when time has run out", () =>
        assert.equal(leastBehind([replica("m-1", "g:1-3"), replica("m-2", "g:1-4")])?.member, "m-2"));
});

describe("a replica whose primary is out of the write Service", () => {
    const after = (outOfServiceSeconds: number, change = {}) =>
        decideTakeover({
            self: "m-1",
            voters: three,
            replicas: ["m-1", "m-2"],
            outOfServiceSeconds,
            failed: true,
            ...change,
        });

    it("waits, switches over, and at last deletes that pod", () =>
        assert.deepEqual(
            [3.9, 4, 11.9, 12].map((seconds) => after(seconds)),
            [undefined, "switchover", "switchover", "delete-pod"],
        ));

    it("gives a switchover that is only slow more time", () =>
        assert.deepEqual(
            [17.9, 18].map((seconds) => after(seconds, { failed: false })),
            ["switchover", "delete-pod"],
        ));

    it("gives a replica of an earlier name its turn", () =>
        assert.deepEqual(
            [5, 6].map((seconds) => after(seconds, { self: "m-2" })),
            [undefined, "switchover"],
        ));

    it("never deletes a pod that the majority needs", () => {
        assert.equal(after(99, { replicas: ["m-1"] }), "switchover");
        assert.equal(after(99, { voters: names(5) }), "switchover");
    });

    it("does nothing while its own pod is not ready", () => assert.equal(after(99, { replicas: ["m-2"] }), undefined));
});

describe("a primary whose switchover is stuck", () => {
    const sound = (name: string) => ({ name, ready: true, stays: true });
    const unready = { name: "m-0", ready: false, stays: false };

    it("suspects only a member whose pod is not ready", () => {
        assert.equal(suspectAmong([sound("m-1"), unready, sound("m-2")], three), "m-0");
        assert.equal(suspectAmong(three.map(sound), three), undefined);
    });

    it("never takes out a member that the majority needs", () => {
        const stopping = { ...sound("m-2"), stays: false };
        for (const third of [[], [stopping], [sound("m-3")]])
            assert.equal(suspectAmong([unready, sound("m-1"), ...third], three), undefined);
    });
});
