// What the commands that disrupt a member share: the agents' reports, the disruption Lease, and a change of leader.
import { randomBytes } from "node:crypto";
import { systemClock } from "../../agent/adapters/clock";
import { roleLabel } from "../../agent/contract/metadata";
import { containerNames, leaseName } from "../../agent/contract/names";
import { TerminalError } from "../../agent/core/errors";
import { DisruptionLease } from "../../agent/core/kubernetes/lease";
import { whereaboutsOf } from "../../agent/core/kubernetes/lost-pods";
import { isRunning } from "../../agent/core/kubernetes/pods";
import { contentOf } from "../../agent/core/kubernetes/secrets";
import { timeouts } from "../../agent/core/decide/rollout-steps";
import { peerCalls, Peers } from "../../agent/core/peers";
import { waitUntil } from "../../agent/core/timing";
import { type Cluster, refuseWhileHibernating, reread, suggest } from "../cluster";
import type { Right } from "../kubernetes/client";
import { forwardingPeerClient } from "../kubernetes/port-forward";
import { tell } from "../output";
import { chooseSuccessor, leaderIn, type Reports } from "./decide";

export type Seen = Cluster & Reports;

/** Longer than a Lease lasts whose holder has died. */
const leaseWaitMs = 17_000;
const transferMs = 60_000;

export class Agents {
    private constructor(
        private readonly cluster: Cluster,
        private readonly peers: Peers,
    ) {}

    /** `rights` are the command's own. A lack of any would otherwise show only halfway, or as silent members. */
    static async connect(cluster: Cluster, rights: Right[] = []): Promise<Agents> {
        const { client, spec, engine, timeoutMs, members } = cluster;
        refuseWhileHibernating(cluster);
        const { secretName, keys } = spec.certificates.agent;
        const lease = { group: "coordination.k8s.io", resource: "leases", name: leaseName(cluster.cluster) };
        const slices = { verb: "list", group: "discovery.k8s.io", resource: "endpointslices" };
        await client.require([
            { verb: "get", resource: "secrets", name: secretName },
            ...["get", "create"].map((verb) => ({
                verb,
                resource: "pods",
                subresource: "portforward",
                name: members[0],
            })),
            ...["get", "patch"].map((verb) => ({ verb, ...lease })),
            ...(engine.writeService ? [slices] : []),
            ...rights,
        ]);
        const secret = contentOf(await client.get("secrets", secretName));
        const peers = new Peers({ peerClient: () => forwardingPeerClient(client, timeoutMs) });
        peers.setCredentials({
            cert: secret[keys.certificate] ?? "",
            key: secret[keys.key] ?? "",
            ca: secret[keys.authorities] ?? "",
        });
        return new Agents(cluster, peers);
    }

    async observe(): Promise<Seen> {
        const cluster = await reread(this.cluster);
        refuseWhileHibernating(cluster);
        const reachable = [...cluster.pods].filter(
            ([, pod]) => isRunning(pod, containerNames.sidecar) && !whereaboutsOf(pod, cluster.client.now()).lost,
        );
        const reports = await Promise.all(reachable.map(([member]) => this.peers.report(member, member)));
        return { ...cluster, reports: new Map(reports.flatMap((report) => (report ? [[report.member, report]] : []))) };
    }

    /** Runs `work` while no update, defragmentation or other command disrupts a member, on what is observed from then. */
    async exclusively<T>(work: (seen: Seen) => Promise<T>): Promise<T> {
        const { client, cluster } = this.cluster;
        const lease = new DisruptionLease({
            api: client,
            clock: systemClock,
            log: tell,
            cluster,
            pod: `quorate-command-${randomBytes(3).toString("hex")}`,
            stopping: () => false,
            uninterrupted: (pending) => pending,
        });
        if (!(await lease.acquire())) {
            const holder = (await client.get("leases", leaseName(cluster))).spec?.holderIdentity ?? "another command";
            tell(`Waiting for ${holder}, which is changing a member.`);
            if (!(await waitUntil(systemClock, () => lease.acquire(), leaseWaitMs, 500)))
                throw new TerminalError(
                    `${holder} is still changing a member. Nothing was changed. See: ${suggest(this.cluster, "status")}`,
                );
        }
        const release = (): Promise<void> => lease.release().catch(() => undefined);
        const interrupted = (): void => void release().then(() => process.exit(130));
        process.once("SIGINT", interrupted);
        try {
            return await work(await this.observe());
        } finally {
            await release();
            process.off("SIGINT", interrupted);
        }
    }

    /** Resolves to the new leader, once clients reach it. */
    async moveLeadership(seen: Seen, asked?: string): Promise<string> {
        const { roles } = seen.engine;
        const leader = leaderIn(seen);
        if (!leader)
            throw new TerminalError(
                `No member of ${seen.name} answers as the ${roles.leader}. See: ${suggest(seen, "status")}`,
            );
        const from = leader.member;
        const successor = chooseSuccessor(seen, leader, asked);
        if ("why" in successor) throw new TerminalError(`${from} stays the ${roles.leader}, as ${successor.why}.`);
        const { to } = successor;
        tell(`Making ${to} the ${roles.leader} in place of ${from}.`);
        await this.peers.call({ member: from, address: from }, peerCalls.transferLeadership, { to }, transferMs);
        const leads = async (): Promise<boolean> =>
            (await this.peers.report(to, to))?.leader === true && (await this.clientsReach(to));
        if (!(await waitUntil(systemClock, leads, transferMs / 2, 200)))
            throw new TerminalError(
                `${to} has not become the ${roles.leader} that clients reach. See: ${suggest(seen, "status")}`,
            );
        if (seen.engine.writeService) await systemClock.sleep(timeouts.drainSeconds * 1000);
        return to;
    }

    private async clientsReach(member: string): Promise<boolean> {
        const { client, engine, spec, pods } = await reread(this.cluster);
        const labelled = [...pods].filter(([, pod]) => pod.metadata?.labels?.[roleLabel] === engine.roles.leader);
        if (!labelled.some(([name]) => name === member)) return false;
        const service = engine.writeService?.name(spec);
        if (!service) return true;
        const selector = `kubernetes.io/service-name=${service}`;
        const slices = await client.select("discovery.k8s.io/v1/endpointslices", selector);
        const ready = slices.flatMap(({ endpoints }) => endpoints ?? []).filter(({ conditions }) => conditions?.ready);
        return ready.length > 0 && ready.every(({ targetRef }) => targetRef?.name === member);
    }
}
