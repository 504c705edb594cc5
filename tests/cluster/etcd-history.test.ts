// Shows that the chaos run's linearizability check passes a sound etcd, and fails each planted bug.
import assert from "node:assert/strict";
import { connectToEtcd, type KvCall } from "../../sandbox/load/etcd-connection";
import { microseconds } from "../../sandbox/load/history/clients";
import { clientsAdvance, Recorder } from "../../sandbox/load/history/recorder";
import { type RegisterOperation, registers } from "../../sandbox/load/history/registers";
import { waitFor } from "../../sandbox/support/wait";
import { buildChecker, judgeRegisters, porcupine } from "../chaos/linearizability";
import { beatMs, historyDuring, planted } from "../chaos/loopback/clients";
import { startEtcd } from "../chaos/loopback/etcd";
import { Servers } from "../chaos/loopback/servers";
import { Random } from "../support/random";

before(buildChecker);

describe("the linearizability check, on a real etcd", () => {
    const servers = new Servers();
    let etcd: Awaited<ReturnType<typeof startEtcd>>;
    before(async () => (etcd = await startEtcd(servers)));
    after(() => servers.end());

    const routes = () => etcd.hosts.map((host) => [host]);
    const connect = () => connectToEtcd(etcd.target);
    const violation =
        /^\d+ parts of the history are not linearizable, such as \/registers\/\S+: the key held "\d*", but/;

    /** Waits for `count` further operations that match. */
    function more(history: RegisterOperation[], count: number, matches: (operation: RegisterOperation) => unknown) {
        const now = microseconds();
        const enough = () => history.filter((each) => each.call > now && matches(each)).length >= count;
        return waitFor(`${count} operations like ${matches}`, 60, enough);
    }

    /** The others write every key anew, and then the client of the member that was left behind tries to read. */
    async function cutOffFirst(history: RegisterOperation[]) {
        await clientsAdvance(history, 3);
        await etcd.whileFirstIsCutOff(async () => {
            await more(history, 40, ({ output }) => output?.wrote);
            await more(history, 1, ({ client, input }) => client === 0 && input.kind === "get");
        });
        await clientsAdvance(history, 3);
    }

    it("passes while a member is cut off and operations go unanswered", async () => {
        const schedule = { routes: [...routes(), []], beatMs, longestMinutes: 5 };
        const recorder = Recorder.etcd(etcd.target, schedule, servers.launch);
        await cutOffFirst(recorder.history).finally(() => recorder.stop());
        assert.ok(recorder.history.some(({ client, error }) => client === 0 && error));
        assert.deepEqual(await judgeRegisters(recorder.history), []);
    });

    it("fails serializable reads, which that member answers from its old data", async () => {
        // Field 7 of a RangeRequest, set to true.
        const serializable = Buffer.from([7 << 3, 1]);
        const stale =
            (call: KvCall): KvCall =>
            (method, request, host) => {
                const affected = method === "Range" && host === etcd.hosts[0];
                return call(method, affected ? Buffer.concat([request, serializable]) : request, host);
            };
        const workload = registers(() => stale(connect()));
        const history = await historyDuring(workload, routes(), cutOffFirst);
        assert.match((await judgeRegisters(history)).join(), violation);
        assert.match((await porcupine(history)).violations.join("\n"), /a get through 127\.0\.0\.1 /);
    });

    it("fails a compare-and-swap that is a get and then a put", async () => {
        const workload = planted(registers(connect), (send) => async (input, host) => {
            if (input.kind !== "swap") return send(input, host);
            const read = await send({ kind: "get", key: input.key }, host);
            if (read.seen !== input.expected) return read;
            await send({ ...input, kind: "put" }, host);
            return { ...read, wrote: true };
        });
        const history = await historyDuring(workload, [...routes(), ...routes()], (sofar) =>
            more(sofar, 60, ({ input, output }) => input.kind === "swap" && output?.wrote),
        );
        assert.match((await judgeRegisters(history)).join(), violation);
    });

    it("fails a put that is acknowledged and never stored", async () => {
        let puts = 0;
        const workload = planted(registers(connect), (send) => async (input, host) => {
            if (input.kind !== "put" || ++puts !== 3) return send(input, host);
            return { ...(await send({ kind: "get", key: input.key }, host)), wrote: true };
        });
        const history = await historyDuring(workload, routes(), (sofar) => more(sofar, 100, ({ output }) => output));
        assert.match((await judgeRegisters(history)).join(), violation);
    });
});

describe("the linearizability checker, on histories that are made up", () => {
    const operation = (input: object, call: number, end?: number, seen?: string, wrote = false) =>
        ({
            client: 0,
            input: { key: "k", ...input },
            call,
            return: end,
            output: end && { seen, wrote },
        }) as RegisterOperation;
    const get = (seen: string, call: number, end = call + 1) => operation({ kind: "get" }, call, end, seen);
    const put = (value: string, call: number, end?: number, seen = "") =>
        operation({ kind: "put", value }, call, end, seen, true);
    const swap = (expected: string, value: string, call: number, end?: number, seen?: string, wrote?: boolean) =>
        operation({ kind: "swap", expected, value }, call, end, seen, wrote);

    const cases: [title: string, linearizable: boolean, ...RegisterOperation[]][] = [
        ["an unanswered put that never takes effect", true, put("a", 1), get("", 5)],
        ["an unanswered put that takes effect late", true, put("a", 1), put("b", 3, 4), get("b", 5), get("a", 90)],
        ["an unanswered put that is undone", false, put("a", 1), get("a", 3), get("", 5)],
        ["an unanswered put that is done twice", false, put("a", 1), put("b", 3, 4, "a"), get("a", 5)],
        ["a value that is seen before it is sent", false, get("a", 1), put("a", 5)],
        ["an unanswered swap that takes effect", true, put("a", 1, 2), swap("a", "b", 3), get("b", 5)],
        ["an unanswered swap of the wrong value", false, put("a", 1, 2), swap("", "b", 3), get("b", 5)],
        ["a swap that is refused although it matches", false, put("a", 1, 2), swap("a", "b", 3, 4, "a", false)],
        ["an old value during a put", true, put("a", 1, 9), get("", 2), get("", 4), get("a", 6)],
        ["an old value after the new one, during a put", false, put("a", 1, 9), get("a", 2), get("", 4)],
        ["a slow get that sees a later put", true, get("b", 1, 9), put("a", 2, 3), put("b", 5, 6, "a")],
        ["a get that is called as a put returns", true, put("a", 1, 2), get("", 2)],
    ];
    for (const [title, linearizable, ...history] of cases)
        it(`${linearizable ? "passes" : "fails"} ${title}`, async () => {
            const { violations, undecided } = await porcupine(history);
            assert.deepEqual([violations.length === 0, undecided], [linearizable, 0]);
        });

    it("leaves undecided what it has no time for", async () => {
        // Every subset of the overlapping gets is tried before the last one is found impossible.
        const history = [...Array.from({ length: 40 }, () => get("", 1, 9)), get("never", 2, 9)];
        for (const seconds of [0, 0.2])
            assert.deepEqual(await porcupine(history, seconds), { violations: [], undecided: 1 });
    });

    it("finds one stale read in half an hour of six clients, a third of whose puts time out", async () => {
        const random = new Random(1);
        const history: RegisterOperation[] = [];
        const held = { a: "", b: "", c: "" };
        for (let index = 0; index < 54_000; index++) {
            const [call, key, value] = [1 + 100 * Math.floor(index / 6), random.pick(["a", "b", "c"]), String(index)];
            const [reads, answered, end] = [random.oneIn(2), !random.oneIn(3), call + 50 + random.below(60)];
            const made = reads ? get(held[key], call, end) : put(value, call, answered ? end : undefined, held[key]);
            history.push({ ...made, input: { ...made.input, key } });
            if (!reads && (answered || random.oneIn(2))) held[key] = value;
        }
        assert.deepEqual(await porcupine(history), { violations: [], undecided: 0 });
        const ofKey = history.filter(({ input, output }) => input.key === "a" && output);
        ofKey.findLast(({ output }) => !output.wrote).output.seen = ofKey.at(-50).output.seen;
        const { violations, undecided } = await porcupine(history);
        assert.deepEqual([violations.length, undecided], [1, 0]);
    });
});
