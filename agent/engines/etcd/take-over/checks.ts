// The checks that the update's Job makes before any member joins.
import type { EtcdSpec } from "../../../contract/etcd";
import { stateName } from "../../../contract/names";
import type { TakeOverRecord } from "../../../contract/take-over";
import { messageOf, TerminalError } from "../../../core/errors";
import type { Peers } from "../../../core/peers";
import type { PodContext } from "../../../core/pod-context";
import type { Destination } from "../../../core/ports/network";
import { Stopwatch, waitUntil } from "../../../core/timing";
import { peerUrl } from "../config";
import { needsLogin } from "../login";
import type { Member } from "../port";
import { isProbe, needsRoot, obstaclesOf, type Reach, unreachedBy, usesPeerTls, warningsOf } from "./decide-checks";
import { inspect } from "./inspect";
import { isOld } from "./member-list";
import { type OldCluster, readAccess } from "./old-cluster";
import { callersCall, dialOldCall } from "./probe";
import { readJwtKey } from "./secrets";

/** For an election, or a new network policy, to pass. */
const settleSeconds = 8;
/** Cluster DNS may keep a name's absence, or a pod's earlier address, for 30 s. */
const dnsSeconds = 40;

export interface Findings {
    record: TakeOverRecord;
    members: Member[];
}

function refusal(obstacles: string[]): TerminalError {
    const lines = [...new Set(obstacles)].map((obstacle) => `  - ${obstacle}`);
    return new TerminalError(["takeOver cannot begin, and the old cluster is as it was:", ...lines].join("\n"));
}

export class Checks {
    warnings: string[] = [];
    private readonly stopwatch: Stopwatch;

    constructor(
        private readonly context: PodContext,
        private readonly old: OldCluster,
    ) {
        this.stopwatch = new Stopwatch(context.clock);
    }

    /** Versions, health and credentials. Returns the first obstacle while that may yet pass. */
    async ofOldCluster(spec: EtcdSpec): Promise<Findings | string> {
        const found = await this.inspect(spec).catch((error: unknown) => [messageOf(error)]);
        if (!Array.isArray(found)) this.stopwatch.seconds("old", false);
        return Array.isArray(found) ? this.tolerate("old", found, settleSeconds) : found;
    }

    /** Whether the pods and the old members reach each other. Returns the first obstacle while that may yet pass. */
    async ofNetwork(spec: EtcdSpec, found: Findings, peers: Peers, pods: Destination[]): Promise<string | undefined> {
        const old = found.members.filter(isOld);
        const request = { peerUrls: old.flatMap(({ peerUrls }) => peerUrls), peerTls: found.record.peerTls };
        const failures = (await Promise.all(pods.map((pod) => peers.call(pod, dialOldCall, request)))).flat();
        // Only a failure to connect can come from DNS. Any other is a Secret's.
        const patience = failures.every((failure) => failure.includes(" cannot reach ")) ? dnsSeconds : settleSeconds;
        if (failures.length > 0) return this.tolerate("network", failures, patience);
        const unreached = await this.context.uninterrupted(this.awaitCallers(spec, found, peers, pods), 10_000);
        if (unreached.length > 0) throw refusal(unreached);
        return undefined;
    }

    private tolerate(condition: string, obstacles: string[], seconds: number): string {
        if (this.stopwatch.seconds(condition, true) > seconds) throw refusal(obstacles);
        return `checking again: ${obstacles[0]}`;
    }

    private async inspect(spec: EtcdSpec): Promise<Findings | string[]> {
        const { context, old } = this;
        const { takeOver = { endpoints: [] } } = spec;
        const user = (await readAccess(context, takeOver)).logins[0]?.name;
        const jwt = await readJwtKey(context.api, takeOver);
        const view = await old.view({ spec }).catch((error: unknown) => {
            throw new Error(
                needsLogin(error)
                    ? needsRoot
                    : `No majority answers at takeOver.endpoints (${messageOf(error)}). Check the URLs, the credentials and the old cluster's network policy.`,
            );
        });
        const inspection = { ...(await inspect(context, spec, old, view, jwt?.key)), user };
        const obstacles = obstaclesOf(spec, inspection);
        if (obstacles.length > 0) return obstacles;
        this.warnings = warningsOf(spec, inspection);
        const { members, auth = false, signMethod } = inspection;
        const record: TakeOverRecord = {
            phase: "joining",
            clusterId: view.status.header.clusterId,
            revision: view.status.header.revision,
            version: spec.version,
            peerTls: usesPeerTls(members),
            auth,
            user,
            signMethod: jwt && (signMethod ?? jwt.signMethod),
            clientUrls: [...new Set(members.filter(isOld).flatMap(({ clientUrls }) => clientUrls))],
        };
        return { record, members };
    }

    /**
     * etcd dials only what is on its member list. So one learner with every pod's URL is listed for a moment, and each
     * old member tries those in turn. It never starts, has no vote and is sent no data.
     */
    private async awaitCallers(spec: EtcdSpec, found: Findings, peers: Peers, pods: Destination[]): Promise<string[]> {
        const { context, old } = this;
        const urlOf = ({ member }: Destination): string => peerUrl(context, spec, member, found.record);
        const reachOf = async (pod: Destination): Promise<Reach> => ({
            peerUrl: urlOf(pod),
            callers: await peers.call(pod, callersCall, undefined),
        });
        let unreached: string[] = [];
        const allHaveDialled = async (): Promise<boolean> => {
            if (context.stopping()) throw new Error("the Job is stopping");
            unreached = unreachedBy(found.members.filter(isOld), await Promise.all(pods.map(reachOf)));
            return unreached.length === 0;
        };
        await this.removeProbe(spec);
        await this.noteProbe("listed");
        try {
            const { etcd } = await old.view({ spec });
            await etcd.call("Cluster/MemberAdd", { peerUrls: pods.map(urlOf), isLearner: true });
            await waitUntil(context.clock, allHaveDialled, dnsSeconds * 1000, 300);
        } finally {
            await this.removeProbe(spec);
        }
        return unreached;
    }

    /** A Job that is killed may leave the learner, and the next must know of that even if the old cluster is away. */
    private async noteProbe(takeOverProbe: "listed" | null): Promise<void> {
        await this.context.api.patch("configmaps", stateName(this.context.cluster), { data: { takeOverProbe } });
    }

    async removeLeftProbe(spec: EtcdSpec): Promise<void> {
        const { data } = await this.context.api.get("configmaps", stateName(this.context.cluster));
        // A destroy takes the note with it, so the list is read anyway. Endpoints that never worked must not block this.
        await this.removeProbe(spec).catch((error: unknown) => {
            if (data?.takeOverProbe) throw error;
        });
    }

    private async removeProbe(spec: EtcdSpec): Promise<void> {
        const { etcd, members } = await this.old.view({ spec });
        for (const { id } of members.filter(isProbe)) await etcd.call("Cluster/MemberRemove", { id });
        await this.noteProbe(null);
    }
}
