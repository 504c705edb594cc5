// How a pod that is no member finds the members.
import { type Credentials, credentialsIn } from "../certificates/credentials";
import type { Report } from "../cluster/engine";
import { type Destination, Peers } from "../cluster/peers";
import type { ClusterRecord } from "../cluster/record";
import { readRecord } from "../cluster/record-store";
import { descriptionOf, type Site } from "../cluster/site";
import { type BackupStatus, type CertificatePlan, type Description, stateName } from "../description";
import { contentOf } from "../kubernetes/secrets";
import { Refusal } from "../log";

export interface Survey<D extends Description> {
    description: D;
    record: ClusterRecord;
    peers: Peers;
    /** Those that answer, and hold their seat's volume. */
    members: (Destination & { report: Report })[];
}

export async function storedCredentials(site: Site, { secretName, keys }: CertificatePlan): Promise<Credentials> {
    const credentials = credentialsIn(contentOf(await site.api.get("secrets", secretName)), keys);
    if (!credentials) throw new Error(`the Secret ${secretName} is empty`);
    return credentials;
}

export async function survey<D extends Description>(site: Site, peers = new Peers()): Promise<Survey<D>> {
    const description = descriptionOf<D>(await site.statefulSet());
    const record = await readRecord(site);
    if (!record) throw new Refusal("The cluster has not been founded.");
    peers.trust(await storedCredentials(site, description.certificates.agent));
    const answers = Object.entries(record.seats).map(async ([member, { volume }]) => {
        const address = (await site.api.find("pods", member))?.status?.podIP ?? "";
        const report = await peers.report(member, address);
        return report && report.volume === volume ? [{ member, address, report }] : [];
    });
    return { description, record, peers, members: (await Promise.all(answers)).flat() };
}

export async function showStatus(site: Site, data: BackupStatus): Promise<void> {
    await site.api.patch("configmaps", stateName(site.cluster), { data });
}
