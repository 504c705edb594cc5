// How a backup Job or a log shipper finds the members.
import type { CertificateSpec } from "../contract/certificates";
import { stateName } from "../contract/names";
import type { ClusterSpec } from "../contract/spec";
import type { BackupStatus, BackupWorkloads } from "../contract/status";
import { TerminalError } from "../core/errors";
import { contentOf } from "../core/kubernetes/secrets";
import { Peers } from "../core/peers";
import { type PodContext, specOf } from "../core/pod-context";
import type { Credentials, Destination } from "../core/ports/network";
import type { ClusterRecord } from "../core/record";
import { readRecord } from "../core/record-store";
import type { Report } from "../core/report";
import { waitUntil } from "../core/timing";
import { credentialsIn } from "../tls/credentials";

export interface RunningCluster<S extends ClusterSpec> {
    spec: S;
    record: ClusterRecord;
    peers: Peers;
    /** The members that answer, and run on their recorded volume. */
    members: (Destination & { report: Report })[];
}

export async function storedCredentials(
    context: PodContext,
    { secretName, keys }: CertificateSpec,
): Promise<Credentials> {
    const credentials = credentialsIn(contentOf(await context.api.get("secrets", secretName)), keys);
    if (!credentials) throw new Error(`the Secret ${secretName} is empty`);
    return credentials;
}

export async function findMembers<S extends ClusterSpec>(
    context: PodContext,
    peers = new Peers(context.network),
): Promise<RunningCluster<S>> {
    const spec = specOf<S>(await context.statefulSet());
    const record = await readRecord(context);
    if (!record) throw new TerminalError("The cluster has not been bootstrapped.");
    peers.setCredentials(await storedCredentials(context, spec.certificates.agent));
    const answers = Object.entries(record.memberships).map(async ([member, { volume }]) => {
        const address = (await context.api.find("pods", member))?.status?.podIP ?? "";
        const report = await peers.report(member, address);
        return report && report.volume === volume ? [{ member, address, report }] : [];
    });
    return { spec, record, peers, members: (await Promise.all(answers)).flat() };
}

/** It waits long enough for a failover to pass. */
export async function findLeader(context: PodContext): Promise<Destination> {
    const look = async (): Promise<Destination | undefined> =>
        (await findMembers(context)).members.find(({ report }) => report.leader && report.serving);
    let leader: Destination | undefined;
    await waitUntil(context.clock, async () => (leader = await look()) !== undefined, 60_000, 1000);
    if (!leader) throw new TerminalError("No member leads the cluster.");
    return leader;
}

/** Writes to the state ConfigMap, from which the sidecars' metrics read it. */
export async function showStatus(context: PodContext, data: BackupStatus): Promise<void> {
    await context.api.patch("configmaps", stateName(context.cluster), { data });
}

/** Tells the members that nothing takes backups or ships logs any more. */
export async function clearBackupWorkloads(context: PodContext): Promise<void> {
    const data: Record<keyof BackupWorkloads, null> = { backupCronJob: null, logShipper: null };
    await context.api.patch("configmaps", stateName(context.cluster), { data });
}

/** The message of a BackupFailed Event for a pod that left its Lease behind. */
export const silentEnd = (pod: string): string =>
    `The backup's pod ${pod} ended without a word: it ran out of memory, was evicted or killed, or lost its node. See backup.resources and backup.scratchClassName.`;
