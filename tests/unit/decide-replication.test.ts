import assert from "node:assert/strict";
import type { ChannelState } from "../../agent/engines/mysql/replication/channel";
import {
    type ChannelObservation,
    decideChannel,
    lastingFailure,
    problemOf,
} from "../../agent/engines/mysql/replication/decide-channel";
import { divergenceOf } from "../../agent/engines/mysql/replication/divergence";
import { decidePromotion, describeLoss } from "../../agent/engines/mysql/replication/job/decide-promotion";
import { assertSays } from "./support/cluster";
import { decideIn, gone, outdated, type Situation } from "./support/rollout";

describe("an update with replicateFrom", () => {
    const source = { host: "old", port: 3306, credentialsSecretName: "old" };
    const [follow, promote] = [{ source }, { source, promote: true as const }];
    const following = { replication: { source } };
    const decide = ({ spec, ...rest }: Situation) => decideIn({ spec: { engine: "mysql", ...spec }, ...rest });
    const forced = { triggers: { forcePromotion: "1" } };

    it("makes a cluster follow only once every member has this release's agent", () => {
        assert.equal(decide({ spec: { replicateFrom: follow }, all: outdated }).do, "restart");
        assert.deepEqual(decide({ spec: { replicateFrom: follow }, provisioned: false }), {
            do: "follow",
            through: "m-0",
        });
        assert.equal(decide({ spec: { replicateFrom: follow }, record: following }).do, "finish");
    });

    it("promotes before any restart, and while a member is down", () => {
        const step = { do: "promote", through: "m-0", forced: false };
        assert.deepEqual(decide({ spec: { replicateFrom: promote }, record: following, all: outdated }), step);
        assert.deepEqual(decide({ spec: { replicateFrom: promote }, record: following, members: { 2: gone } }), step);
    });

    it("waits for a member that is down if the members' accounts may differ", () => {
        const record = { replication: { source, accountsChanging: true as const } };
        assertSays(
            decide({ spec: { replicateFrom: promote }, record, members: { 2: gone } }),
            "wait",
            /m-2.*cut short/,
        );
        assert.equal(decide({ spec: { replicateFrom: promote }, record }).do, "promote");
    });

    it("leaves a promoted cluster alone, with or without the argument", () => {
        for (const replicateFrom of [promote, undefined])
            assert.equal(decide({ spec: { replicateFrom }, record: { replication: {} } }).do, "finish");
    });

    it("fails for a follower whose program has lost the argument, as after a destroy", () =>
        assertSays(decide({ record: following }), "fail", /follows old:3306 and has not been promoted/));

    it("checks another source before it follows or promotes, unless by force", () => {
        const replicateFrom = { ...promote, source: { ...source, host: "new" } };
        assert.equal(decide({ spec: { replicateFrom }, record: following }).do, "follow");
        assert.equal(decide({ spec: { replicateFrom, ...forced }, record: following }).do, "promote");
    });

    it("forces once for each token, and uses up one that comes with nothing to force", () => {
        const spec = { replicateFrom: promote, ...forced };
        assert.deepEqual(decide({ spec, record: following }), { do: "promote", through: "m-0", forced: true });
        const used = decide({ spec, record: { ...following, forcedPromotion: "1" } });
        assert.deepEqual(used, { do: "promote", through: "m-0", forced: false });
        assert.deepEqual(decide({ spec: forced }), { do: "record", change: { forcedPromotion: "1" } });
        assertSays(
            decide({ spec: { replicateFrom: follow, ...forced }, record: following }),
            "fail",
            /promote is not true/,
        );
    });

    it("copies nothing into a new cluster that is to be promoted at once", () => {
        const empty = {
            record: null,
            leader: null,
            all: { report: null, volumeInfo: { volume: "v", holdsData: false } },
        };
        assertSays(
            decide({ ...empty, spec: { replicateFrom: promote, initializes: true } }),
            "fail",
            /holds no data yet/,
        );
        assert.equal(decide({ ...empty, spec: { replicateFrom: follow, initializes: true } }).do, "restore-data");
    });
});

const aSource = {
    uuid: "a",
    groupName: "",
    committing: "",
    executed: "a:1-9",
    purged: "",
    readOnly: true,
    superReadOnly: true,
    logsGtids: true,
};

describe("a follower's channel", () => {
    const running: ChannelState = {
        ...{ receiver: "ON", applies: true, sourceUuid: "a", received: "a:1-9" },
        ...{ receiverError: "", applierError: "", applyingSeconds: 0, limitsSize: false },
    };
    const seen = (
        channel: Partial<ChannelState> | null,
        more: Partial<ChannelObservation> = {},
    ): ChannelObservation => ({
        ...{ source: aSource, executed: "a:1-5", current: true, sinceStartSeconds: 60 },
        channel: channel ? { ...running, ...channel } : undefined,
        ...more,
    });
    const [away, stranger] = [{ source: undefined }, { source: { ...aSource, uuid: "x", executed: "x:1-3" } }];
    const cases: [string, ChannelObservation, string | undefined][] = [
        ["is left alone while it runs", seen({}), undefined],
        ["is made once the source answers", seen(null), "create"],
        ["is not made for a server with another history", seen(null, stranger), undefined],
        ["is made anew for a new password", seen({}, { current: false }), "create"],
        ["keeps its relay logs while the source is away", seen({}, { current: false, ...away }), undefined],
        [
            "applies them while the source is away",
            seen({ applies: false }, { current: false, ...away }),
            "start-applier",
        ],
        ["applies nothing under the group's size limit", seen({ applies: false, limitsSize: true }), "lift-size-limit"],
        ["pauses after an error", seen({ applies: false, applierError: "no" }, { sinceStartSeconds: 1 }), undefined],
        ["tries again after that", seen({ applies: false, applierError: "no" }), "start-applier"],
        ["is stopped for a source that uses GTIDs again", seen({}, { reusesGtids: true }), "stop-receiver"],
        ["stays so", seen({ receiver: "OFF" }, { reusesGtids: true }), undefined],
        ["connects again", seen({ receiver: "OFF", receiverError: "lost" }), "start-receiver"],
        ["does not connect to a server with another history", seen({ receiver: "OFF" }, stranger), undefined],
        ["leaves a server that the name no longer leads to", seen({ sourceUuid: "former" }), "stop-receiver"],
    ];
    for (const [title, observation, step] of cases) it(title, () => assert.equal(decideChannel(observation), step));

    it("keeps an applier's error through the next attempt, until a transaction is applied", () => {
        const failure = lastingFailure(undefined, { ...running, applies: false, applierError: "Duplicate" }, "a:1-5");
        assert.equal(lastingFailure(failure, running, "a:1-5")?.error, "Duplicate");
        assert.equal(lastingFailure(failure, running, "a:1-6"), undefined);
    });

    it("names the problem that needs a person first", () => {
        assert.equal(problemOf(seen({})), undefined);
        assert.match(problemOf(seen({}, away), { error: "Duplicate", executed: "" })!, /cannot apply.*Duplicate/);
        assert.equal(problemOf(seen({}, { ...away, sourceError: "cannot connect" })), "cannot connect");
        assert.match(problemOf(seen({ receiver: "OFF", receiverError: "purged" }))!, /cannot receive: purged/);
    });
});

describe("a source that has diverged", () => {
    const of = (executed: string, more: object = {}) =>
        divergenceOf(executed, { ...aSource, superReadOnly: false, ...more });
    const inGroup = { uuid: "member", groupName: "a" };

    it("is one that gives out GTIDs which the follower has already", () => {
        assert.equal(of("a:1-10", { superReadOnly: true }), "gtids-reused");
        assert.equal(of("a:1-10", inGroup), "gtids-reused");
    });

    it("is one that takes writes without GTIDs", () => assert.equal(of("a:1-9", { logsGtids: false }), "gtids-off"));

    it("is none that is still committing, is a replica for the moment, or has lost another server's transactions", () => {
        assert.equal(of("a:1-10", { committing: "a:10" }), undefined);
        assert.equal(of("a:1-10", { ...inGroup, superReadOnly: true }), undefined);
        assert.equal(of("a:1-9", { innodbReadOnly: true, logsGtids: false }), undefined);
        assert.equal(of("a:1-10", { uuid: "successor" }), undefined);
        assert.equal(of("x:1", { logsGtids: false }), undefined);
    });
});

describe("a promotion", () => {
    const follower = { lagSeconds: 0, applying: false, sourceExecuted: "a:1-9", answeredAt: "NOON" };
    function seen({ source = {}, status = {}, executed = "a:1-9", ...rest }: any = {}) {
        return {
            ...{ address: "old:3306", forced: false, quietSeconds: 0, watchedSeconds: 0, problemSeconds: 0 },
            own: { executed, uuids: ["m"], follower: status && { ...follower, ...status } },
            source: source && { ...aSource, channels: [], isSecondary: false, isQuorate: false, ...source },
            ...rest,
        };
    }
    const channel = (sourceUuid: string, running = true) => ({
        name: "quorate_source",
        host: "far",
        sourceUuid,
        running,
    });
    const readOnlyAlone = { source: { superReadOnly: false } };
    const refusals: [string, object, RegExp][] = [
        ["does not answer", { source: null, sourceError: "timeout" }, /timeout.*triggers\.forcePromotion/],
        ["takes writes", { source: { readOnly: false, superReadOnly: false } }, /SET PERSIST super_read_only = ON;$/],
        ["is a group's secondary", { source: { isSecondary: true } }, /not the primary of its group/],
        ["is an Aurora reader", { source: { innodbReadOnly: true } }, /not the primary/],
        ["replicates from elsewhere", { source: { channels: [channel("other")] } }, /still replicates from far/],
        ["is a Quorate cluster in a failover", { source: { isQuorate: true } }, /no follower/],
        [
            "is a Quorate cluster with a channel left over",
            { source: { isQuorate: true, channels: [channel("m", false)] } },
            /no follower/,
        ],
        ["is written to by SUPER", { ...readOnlyAlone, watchedSeconds: 6 }, /accounts with SUPER/],
        [
            "cannot be caught up with",
            { executed: "a:1-7", status: { problem: "is stuck" }, problemSeconds: 21 },
            /2 transactions.*is stuck/,
        ],
        ["logs no GTIDs", { source: { logsGtids: false } }, /logged no GTIDs/],
        ["once logged none", { status: { missed: "has missed some" } }, /has missed some/],
        ["has lost its data", { source: { executed: "" } }, /not the server that was followed/],
    ];
    for (const [title, change, words] of refusals) {
        it(`is refused if the source ${title}, unless it is forced`, () => {
            assertSays(decidePromotion(seen(change)), "refuse", words);
            assert.equal(decidePromotion(seen({ ...change, forced: true })).do, "force");
        });
    }

    it("comes once a read-only source is applied, also one that follows this cluster", () => {
        assert.equal(decidePromotion(seen()).do, "promote");
        assert.equal(decidePromotion(seen({ source: { isQuorate: true, channels: [channel("m")] } })).do, "promote");
        assert.equal(decidePromotion(seen({ source: { channels: [channel("other", false)] } })).do, "promote");
    });

    it("waits for the last transactions even when forced, and for a source with read_only alone to be quiet", () => {
        for (const forced of [false, true])
            assertSays(decidePromotion(seen({ executed: "a:1-6", forced })), "wait", /3 left/);
        assertSays(
            decidePromotion(seen({ source: null, forced: true, status: { applying: true } })),
            "wait",
            /has sent/,
        );
        assert.equal(decidePromotion(seen(readOnlyAlone)).do, "wait");
        assert.equal(decidePromotion(seen({ ...readOnlyAlone, quietSeconds: 1 })).do, "promote");
        assert.equal(decidePromotion(seen({ status: null, forced: true })).do, "wait");
    });

    it("says what force may lose", () => {
        assert.match(
            describeLoss(seen({ source: null, executed: "a:1-7" })),
            /lacks 2 transactions of the source \(a:8-9\).*after NOON/,
        );
        assert.match(
            describeLoss(seen({ source: { readOnly: false } })),
            /every transaction.*Nothing that the source commits from now on/,
        );
    });
});
