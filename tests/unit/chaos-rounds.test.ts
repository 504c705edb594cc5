import assert from "node:assert/strict";
import type { Fault } from "../chaos/faults/fault";
import { type Harm, longestPause, majorityIsSound, type Measurement, tableOf } from "../chaos/pauses";
import { type Draw, readPlan, roundsOf, victimOf } from "../chaos/plan";
import { Round } from "../chaos/round";
import type { Subject } from "../chaos/subject";

const nodes = { a: "one", b: "two", c: "three" };

describe("whether a majority is sound", () => {
    const sound = (on: Record<string, string>, ...strikes: [Harm, string][]) =>
        majorityIsSound(
            on,
            strikes.map(([harms, victim]) => ({ harms, victim })),
        );

    it("counts members, and not faults", () => {
        assert.equal(sound(nodes, ["victim", "a"], ["node", "a"]), true);
        assert.equal(sound(nodes, ["victim", "a"], ["victim", "b"]), false);
        assert.equal(sound(nodes, ["all", "a"]), false);
    });

    it("counts every member on a node", () => {
        const five = { ...nodes, d: "one", e: "two" };
        assert.equal(sound(five, ["node", "a"], ["victim", "d"]), true);
        assert.equal(sound(five, ["node", "a"], ["victim", "c"]), false);
    });

    it("spares no member during an update or without the API server", () => {
        assert.equal(sound(nodes, ["margin", "a"]), true);
        assert.equal(sound(nodes, ["margin", "a"], ["victim", "a"]), false);
    });
});

describe("the time to the next write", () => {
    it("is the longest pause, also one that begins late or has not ended", () => {
        assert.equal(longestPause([0, 1100, 1200, 9200, 9300], 1000, 10_000), 8);
        assert.equal(longestPause([0, 1100, 99_000], 1000, 41_100), 40);
        assert.equal(longestPause([], 1000, 3000), 2);
    });

    it("is listed by fault, victim and circumstance", () => {
        const kill: Measurement = { fault: "kill", victim: "leader", circumstance: "alone", seconds: 7, gaveUp: false };
        const others: Measurement[] = [
            { ...kill, seconds: 60, gaveUp: true },
            { ...kill, circumstance: "with others" },
            { ...kill, victim: "follower", seconds: 0.12 },
        ];
        assert.deepEqual(tableOf([...others, kill]), {
            "kill, follower": { alone: "0.1 s" },
            "kill, leader": { alone: "7.0 s to over 60.0 s (2 times)", "with others": "7.0 s" },
        });
    });
});

describe("the plan of a chaos run", () => {
    const planOf = (line: string) => readPlan(`--engine etcd ${line}`.split(" "));
    const firstRounds = (line: string, count: number) => {
        const rounds = roundsOf(planOf(line));
        return Array.from({ length: count }, () => rounds.next().value);
    };

    it("strikes the named faults in turn, at the member that is asked for", () => {
        const line = "--only freeze-pod,kill-server --alone --aim leader";
        assert.equal(planOf(line).faults, 2);
        assert.deepEqual(
            firstRounds(line, 3).map((round) =>
                round.map((draw) => [draw.fault.name, victimOf(draw, ["a", "b"], "b")]),
            ),
            [[["freeze-pod", "b"]], [["kill-server", "b"]], [["freeze-pod", "b"]]],
        );
        const followers = firstRounds("--aim follower --seed 1", 20).flat();
        assert.deepEqual(new Set(followers.map((draw) => victimOf(draw, ["a", "b", "c"], "b"))), new Set("ac"));
    });

    it("repeats its rounds for a seed, with faults that fit the volumes and that open a round only first", () => {
        const rounds = firstRounds("--seed 2", 300);
        assert.deepEqual(rounds, firstRounds("--seed 2", 300));
        assert.ok(rounds.flat().every(({ fault }) => fault.storage !== "sized"));
        assert.ok(rounds.every((round) => round.slice(1).every(({ fault }) => !fault.opensRound)));
        assert.equal(planOf("--seed 2 --only empty-volume").storage, "sized");
    });

    it("refuses what it cannot do", () => {
        assert.throws(() => planOf("--only melt"), /no fault "melt".* kill-server,/);
        assert.throws(() => planOf("--aim up"), /--aim is "up". Give leader or follower/);
        assert.throws(() => planOf("--hold soon"), /--hold is "soon"/);
        assert.throws(() => planOf("--only empty-volume --storage network"), /empty-volume needs sized volumes/);
        assert.throws(() => readPlan([]), /--engine is missing/);
    });
});

describe("a round of chaos", () => {
    /** A cluster whose writes a fault can stop. */
    let cluster: { writing: boolean; acknowledgedAt: number[] };
    let timer: NodeJS.Timeout;
    beforeEach(() => {
        cluster = { writing: true, acknowledgedAt: [] };
        timer = setInterval(() => cluster.writing && cluster.acknowledgedAt.push(performance.now()), 5);
    });
    afterEach(() => clearInterval(timer));

    const draw = (land: Fault["land"], ordinal = 0): Draw => ({
        fault: { name: "fault", weight: 1, harms: "victim", holdSeconds: 0.2, land },
        ordinal,
        afterMs: 0,
        lastingMs: 0,
        variant: false,
    });

    async function play(draws: Draw[], limits = { healing: 20, allowed: 20, writes: 20 }) {
        const layout = async () => ({ nodes, leader: "a" });
        const subject = { layout, acknowledgedAt: cluster.acknowledgedAt, heal: async () => {} };
        const round = new Round(subject as unknown as Subject, undefined, limits, () => {});
        await round.play(draws);
        return round;
    }

    const stopsWritesUntilLifted =
        (afterMs: number): Fault["land"] =>
        async ({ onLift }) => {
            const onset = setTimeout(() => (cluster.writing = false), afterMs);
            onLift(() => (clearTimeout(onset), (cluster.writing = true)));
        };

    it("keeps a fault in place until writes have resumed", async () => {
        let writingWhenLifted: boolean;
        const { problems, measurements } = await play([
            draw(async ({ onLift }) => {
                cluster.writing = false;
                setTimeout(() => (cluster.writing = true), 500);
                onLift(() => (writingWhenLifted = cluster.writing));
            }),
        ]);
        assert.deepEqual([problems, writingWhenLifted], [[], true]);
        const [{ seconds, ...rest }] = measurements;
        assert.deepEqual(rest, { fault: "fault", victim: "leader", circumstance: "alone", gaveUp: false });
        assert.ok(seconds >= 0.49);
    });

    it("fails a cluster that needs the fault lifted, even if writes went on at first", async () => {
        const round = await play([draw(stopsWritesUntilLifted(100))], { healing: 0, allowed: 0.2, writes: 0.4 });
        assert.match(round.problems.join(), /^no write for [\d.]+ s with a majority sound, after fault on the leader$/);
        assert.deepEqual([round.measurements[0].gaveUp, cluster.writing], [true, true]);
    });

    it("asks for no write once a majority is struck", async () => {
        const round = await play([draw(stopsWritesUntilLifted(0)), draw(stopsWritesUntilLifted(0), 1)]);
        assert.deepEqual(round.problems, []);
        assert.deepEqual(
            round.measurements.map(({ circumstance, gaveUp }) => [circumstance, gaveUp]),
            Array(2).fill(["no sure majority", false]),
        );
    });

    it("fails on a fault that does not land, and lifts what there is of it", async () => {
        let lifted = 0;
        const { problems, measurements } = await play([
            draw(async ({ onLift }) => {
                onLift(() => lifted++);
                throw new Error("it still answers");
            }),
        ]);
        assert.deepEqual([problems, measurements, lifted], [["fault (a) did not land: it still answers"], [], 1]);
    });

    it("waits for a target that an earlier fault has taken away", async () => {
        let gone = true;
        const first = draw(async ({ onLift }) => onLift(() => (gone = false)));
        const { problems, measurements } = await play([first, draw(async () => assert.ok(!gone))]);
        assert.deepEqual(
            [problems, measurements.map(({ circumstance }) => circumstance)],
            [[], Array(2).fill("with others")],
        );
    });
});
