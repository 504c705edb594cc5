// etcd's workload: get, put and compare-and-swap on a few shared keys. sandbox/go/linearizability judges it.
import { randomInt, randomUUID } from "node:crypto";
import { parse } from "protobufjs";
import type { KvCall } from "../etcd-connection";
import type { Operation, Workload } from "./clients";

export interface RegisterInput {
    kind: "get" | "put" | "swap";
    key: string;
    /** What to write. No value is written twice, so whoever sees one names the write that it came from. */
    value?: string;
    /** What a swap must find. Some answered operation saw it or wrote it. */
    expected?: string;
}

export interface RegisterOutput {
    /** What the key held, before any write of this operation's own. An absent key holds "". */
    seen: string;
    wrote: boolean;
}

export type RegisterOperation = Operation<RegisterInput, RegisterOutput>;

// The field numbers of etcd's rpc.proto. The replies to Range and Put both have the key's value in field 2.
const { root } = parse(`syntax = "proto3";
    message Range { string key = 1; }
    message Put { string key = 1; string value = 2; bool prevKv = 4; }
    message Compare { int32 target = 2; string key = 3; string value = 7; }
    message Request { Range range = 1; Put put = 2; }
    message Txn { Compare compare = 1; Request success = 2; Request failure = 3; }
    message KeyValue { string value = 5; }
    message Found { KeyValue kv = 2; }
    message Response { Found range = 1; Found put = 2; }
    message Outcome { bool succeeded = 2; Response response = 3; }`);

interface Found {
    kv?: { value: string };
}

interface Outcome {
    succeeded?: boolean;
    response: { range?: Found; put?: Found };
}

const compareTarget = { version: 0, value: 3 };
const turns = ["get", "swap", "get", "put", "swap"] as const;
const keyCount = 3;

async function perform(call: KvCall, input: RegisterInput, host: string | undefined): Promise<RegisterOutput> {
    const ask = async <Reply>(method: string, request: object, replyName: string): Promise<Reply> => {
        const reply = root.lookupType(replyName);
        const bytes = await call(method, root.lookupType(method).encode(request).finish(), host);
        return reply.toObject(reply.decode(bytes)) as Reply;
    };
    const answer = (found: Found | undefined, wrote: boolean): RegisterOutput => ({
        seen: found?.kv?.value ?? "",
        wrote,
    });
    const { kind, key, value, expected } = input;
    // With the value that each write replaced, a lost write shows even if nobody read the key in between.
    const put = { key, value, prevKv: true };
    if (kind === "get") return answer(await ask<Found>("Range", { key }, "Found"), false);
    if (kind === "put") return answer(await ask<Found>("Put", put, "Found"), true);
    // An absent key equals no value, and has version 0.
    const compare = expected
        ? { key, target: compareTarget.value, value: expected }
        : { key, target: compareTarget.version };
    const txn = { compare, success: { put }, failure: { range: { key } } };
    const { succeeded = false, response } = await ask<Outcome>("Txn", txn, "Outcome");
    return answer(response.put ?? response.range, succeeded);
}

/** `connect` gives each client its connections. */
export function registers(connect: () => KvCall): Workload<RegisterInput, RegisterOutput> {
    // Keys of its own, since the checker takes each to be absent at first.
    const prefix = `/registers/${randomUUID().slice(0, 8)}`;
    // Shared, so that swaps in the same beat compete for the same value.
    const latest = new Map<string, string>();
    let writes = 0;
    return () => {
        const call = connect();
        let turn = randomInt(turns.length);
        return {
            next() {
                const [kind = "get", key] = [turns[turn++ % turns.length], `${prefix}/${randomInt(keyCount)}`];
                if (kind === "get") return { kind, key };
                const expected = kind === "swap" ? (latest.get(key) ?? "") : undefined;
                return { kind, key, value: String(++writes), expected };
            },
            async send(input, host) {
                const output = await perform(call, input, host);
                latest.set(input.key, output.wrote ? (input.value ?? "") : output.seen);
                return output;
            },
        };
    };
}
