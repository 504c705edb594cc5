import assert from "node:assert/strict";
import type { Writer } from "../../../sandbox/load/writer";
import type { Etcd } from "./etcd";
import { underLoad } from "./load";

async function putsServedBy({ kubectl }: Etcd, member: string) {
    const script = `fetch("http://127.0.0.1:2381/metrics").then((reply) => reply.text()).then(console.log)`;
    const metrics = await kubectl.run(["exec", member, "-c", "agent", "--", "node", "-e", script]);
    return Number(/^grpc_server_started_total\{grpc_method="Put".*\} (\S+)$/m.exec(metrics)[1]);
}

/** The member to which the Service has given the writer's connection. */
async function memberServing(etcd: Etcd, writer: Writer) {
    const members = await etcd.names();
    const count = () => Promise.all(members.map((member) => putsServedBy(etcd, member)));
    const before = await count();
    await writer.advances();
    const after = await count();
    return members.find((_, index) => after[index] > before[index]);
}

/**
 * Strikes a leader to which a writer holds its connection. With the fault still there, another member must come to
 * lead, and the writer must be served within 30 s. `strike` runs `check` while its fault is in place.
 */
export async function outlastsFaultOnLeader(
    etcd: Etcd,
    strike: (leader: string, check: () => Promise<void>) => Promise<unknown>,
) {
    const { longestGapMs } = await underLoad(etcd, async (writer) => {
        const leader = await memberServing(etcd, writer);
        await etcd.on(await etcd.leader(), "move-leader", (await etcd.memberList())[leader].id);
        await etcd.says(leader, /leading/);
        const struckAt = performance.now();
        await strike(leader, async () => {
            await etcd.leader(leader);
            console.log(`      another member leads after ${Math.round(performance.now() - struckAt)} ms`);
            await writer.advances(30);
            assert.equal(await etcd.client(["put", "/new-client", "1"]), "OK");
        });
        await etcd.whole();
    });
    assert.ok(longestGapMs < 30_000, `no write was taken for ${longestGapMs} ms`);
}
