import assert from "node:assert/strict";
import { disruptiveSteps } from "../../agent/core/decide/rollout-steps";
import { aRecord, assertSays, membershipsOf, three } from "./support/cluster";
import { decideIn, gone, outdated, type Situation, unready } from "./support/rollout";

const hibernatingSince = "2030-01-01T00:00:00.000Z";
const asked = (more: Situation = {}) => decideIn({ ...more, spec: { hibernate: true, ...more.spec } });
const marked = (more: Situation = {}) =>
    asked({ hibernation: { seconds: 0, backups: {} }, ...more, record: { hibernatingSince, ...more.record } });
const woken = (more: Situation = {}) =>
    marked({ scale: 0, all: gone, ...more, spec: { hibernate: undefined, ...more.spec } });

describe("an update with hibernate", () => {
    it("brings the cluster to its spec first, and then takes the Lease to begin", () => {
        assert.equal(asked({ members: { 2: outdated } }).do, "restart");
        assert.equal(asked({ provisioned: false }).do, "provision");
        assert.equal(asked().do, "hibernate");
        assert.ok(disruptiveSteps.includes("hibernate"));
    });

    it("lets a schema change end", () => {
        assertSays(asked({ members: { 0: { report: { busyWith: "a schema change" } } } }), "wait", /a schema change/);
    });

    const down = (unreadySeconds: number) => ({
        1: { pod: { ready: false, state: "lost" }, report: null, unreadySeconds },
    });

    it("waits a while for a member that is down, and then goes on and names it", () => {
        assertSays(asked({ members: down(20) }), "wait", /for m-1/);
        const step: any = asked({ members: down(31) });
        assert.equal(step.do, "hibernate");
        assert.match(step.note, /^m-1 was not sound .*\(lost\)/);
    });

    for (const [what, record] of Object.entries({
        "first start": { version: undefined },
        upgrade: { upgradingTo: aRecord().version },
        recovery: { recoveringFrom: "m-0" },
    })) {
        it(`does not cut the ${what} short`, () => assertSays(asked({ members: down(99), record }), "wait", /for m-1/));
    }

    it("stops one member at a time", () => {
        assert.deepEqual(marked(), { do: "scale", to: 2 });
        assertSays(marked({ scale: 2, members: { 2: { pod: { terminating: true } } } }), "wait", /m-2 \(stopping\)/);
        assert.deepEqual(marked({ scale: 2, members: { 2: gone } }), { do: "scale", to: 1 });
        assert.deepEqual(marked({ scale: 0, all: gone }), { do: "finish-hibernation", note: undefined });
    });

    it("does not wait for a pod on a lost node, and says that it is left", () => {
        const members = { 0: gone, 1: gone, 2: { lost: "its node does not answer" } };
        assert.deepEqual(marked({ scale: 0, members }), {
            do: "finish-hibernation",
            note: "The pod m-2 is still there, as its node does not answer.",
        });
    });

    it("uses up a recovery that is asked for meanwhile", () => {
        const { change, note }: any = marked({ spec: { triggers: { recover: "1" } } });
        assert.deepEqual(change, { recovered: "1" });
        assert.match(note, /change it in the update that wakes/);
    });

    it("never passes over a promotion", () => {
        const source = { host: "old", port: 3306, credentialsSecretName: "old" };
        const promoting = {
            spec: { replicateFrom: { source, promote: true as const } },
            record: { replication: { source } },
        };
        assertSays(marked(promoting), "fail", /promote is true, but the cluster hibernates/);
        assert.notEqual(asked({ ...promoting, members: down(99) }).do, "hibernate");
    });

    it("waits for a member that copies the data, and for any while the image changes", () => {
        const memberships = membershipsOf(three, { "m-1": { volume: "volume-of-m-1", phase: "joining" } });
        assertSays(
            asked({ record: { memberships }, members: { 1: { ...unready, unreadySeconds: 99 } } }),
            "wait",
            /for m-1/,
        );
        assertSays(asked({ members: { ...down(99), 0: { hasOtherImage: true } } }), "wait", /for m-1/);
    });

    describe("of MySQL", () => {
        const upTo = (last: number) => `aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1-${last}`;
        const fenced = (more: Situation = {}) =>
            marked({ leader: null, spec: { engine: "mysql" }, all: { report: { position: upTo(9) } }, ...more });
        const shipped = (last: number, seconds = 0) =>
            fenced({ hibernation: { seconds, backups: { logShipper: "m-binlogs", logsArchived: upTo(last) } } });

        it("stops nobody until writes have ended, and every member and the archive have them", () => {
            assertSays(fenced({ leader: 1 }), "wait", /m-1 to stop taking writes/);
            assertSays(fenced({ members: { 2: { report: { position: upTo(8) } } } }), "wait", /m-2 to receive/);
            assertSays(shipped(8), "wait", /binary logs to be shipped/);
            assert.deepEqual(
                [fenced(), shipped(9)],
                [
                    { do: "scale", to: 2 },
                    { do: "scale", to: 2 },
                ],
            );
        });

        it("is not kept awake by a store that is down", () => {
            assert.match((shipped(8, 30) as any).note, /after 30 s of waiting for the last binary logs/);
        });
    });
});

describe("an update that wakes a cluster", () => {
    it("clears the mark before it starts any member", () => {
        assert.deepEqual(woken(), { do: "wake" });
        assert.deepEqual(decideIn({ scale: 0, all: gone }), { do: "scale", to: 3 });
    });

    it("moves to a new CA first, unless a member still runs", () => {
        assert.deepEqual(woken({ authorityChange: "rotate" }), { do: "change-authority", change: "rotate" });
        assert.deepEqual(woken({ authorityChange: "rotate", all: {} }), { do: "wake" });
    });

    it("refuses another minor version", () => {
        assertSays(woken({ spec: { version: "9.9" } }), "fail", /version is 9.9, but the cluster hibernates with/);
    });
});
