import assert from "node:assert/strict";
import { leaseName } from "../../agent/contract/names";
import { DisruptionLease } from "../../agent/core/kubernetes/lease";
import { Random } from "../support/random";
import { etcdServers } from "./etcd/servers";
import { apply } from "./model/events";
import { cluster } from "./model/stack";
import type { World } from "./model/world";
import { bootstrappedWorld } from "./simulate";
import { Agent } from "./ports/agent";

describe("an agent that gets SIGTERM", () => {
    let world: World;
    const holder = () => world.api.find("leases", leaseName(cluster)).spec?.holderIdentity ?? undefined;
    const defragments = () => world.members.find(({ pod }) => pod?.server?.defragmenting);
    const restarts = () => world.trace.filter(({ line }) => line.includes("evicted by the Job")).length;
    const stillServes = ({ name, ...member }) =>
        world.api.find("pods", name)?.metadata.deletionTimestamp &&
        member.pod &&
        world.servers.status(world.member(name)).serving;

    async function runUntil(holds: () => unknown, seconds = 60) {
        for (const end = world.seconds + seconds; !holds(); await world.scheduler.round(100))
            assert.ok(world.seconds < end, `Not within ${seconds} s: ${holds}`);
    }

    async function terminate({ process, sigterm }: Agent, seconds = 11) {
        sigterm();
        await runUntil(() => !process.alive, seconds);
    }

    beforeEach(async () => {
        world = await bootstrappedWorld(etcdServers);
    });

    describe("as the update's Job", () => {
        beforeEach(() => apply(world, { do: "up", change: "template" }, false));

        it("releases the Lease, restarts no member with it, and reports no result", async () => {
            await runUntil(holder);
            await terminate(world.job.agent, 2);
            assert.deepEqual([holder(), restarts(), world.verdict], [undefined, 0, undefined]);
        });

        it("releases the Lease only once the member that it evicted has stopped serving", async () => {
            await runUntil(restarts);
            assert.ok(world.members.some(stillServes));
            world.job.agent.sigterm();
            await runUntil(() => !holder(), 10);
            assert.deepEqual([world.members.filter(stillServes).length, restarts()], [0, 1]);
        });

        it("exits in time although the API server is away", async () => {
            await runUntil(holder);
            world.apiUp = false;
            await terminate(world.job.agent);
        });
    });

    describe("as an etcd sidecar", () => {
        async function defragmentingFor(milliseconds: number): Promise<Agent> {
            world.scheduler.random = Object.assign(new Random(0), { pick: () => milliseconds });
            apply(world, { do: "fragment" }, false);
            await runUntil(defragments);
            return defragments().pod.agent;
        }

        it("releases the Lease that it has just taken, and does not defragment", async () => {
            apply(world, { do: "fragment" }, false);
            await runUntil(holder);
            const member = world.member(holder());
            await terminate(member.pod.agent, 2);
            assert.notEqual(holder(), member.name);
            assert.notEqual(defragments(), member);
        });

        it("releases the Lease when its defragmentation has ended", async () => {
            const sidecar = await defragmentingFor(7000);
            await terminate(sidecar);
            assert.notEqual(holder(), sidecar.member.name);
            assert.notEqual(defragments(), sidecar.member);
        });

        it("exits in time, and keeps the Lease, if its defragmentation goes on", async () => {
            const sidecar = await defragmentingFor(60_000);
            await terminate(sidecar);
            assert.equal(holder(), sidecar.member.name);
        });

        it("exits at once without the Lease", () => terminate(world.members[0].pod.agent, 0.15));
    });

    it("leaves the Lease free although a renewal was under way", async () => {
        const agent = new Agent(world);
        const lease = new DisruptionLease(agent.context);
        void lease.acquire();
        await runUntil(holder);
        const find = agent.api.find.bind(agent.api);
        let renewing = false;
        agent.api.find = (...args) => ((renewing = true), agent.context.clock.sleep(1000).then(() => find(...args)));
        await runUntil(() => renewing);
        void lease.release();
        const end = world.seconds + 3;
        await runUntil(() => world.seconds > end);
        assert.deepEqual([holder(), lease.held], [undefined, false]);
    });
});
