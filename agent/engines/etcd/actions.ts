import type { EtcdSpec } from "../../contract/etcd";
import { isReversible } from "../../contract/take-over";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Actions } from "../../core/engine";
import { TerminalError } from "../../core/errors";
import { PeerCall } from "../../core/peers";
import { type ClusterRecord, historyOf, type Membership } from "../../core/record";
import { readRecord } from "../../core/record-store";
import { isOlder } from "../../core/versions";
import { memberListFlag, peerUrl } from "./config";
import type { EtcdClient, Member } from "./port";
import { provision } from "./provision";
import { isOld, markOld, ownerOf } from "./take-over/member-list";
import { UnhealthyRejections } from "./unhealthy-rejections";
import { UpgradeSnapshot } from "./upgrade-snapshot";

/** The patch release that every member needs before the move to each minor version. */
const upgradeFloors: Record<string, string> = { "3.7": "3.6.11" };

/** Adds an empty member as a learner, and returns the `initial-cluster` that it must start with. */
export const addLearnerCall = new PeerCall<{ member: string }, string>("admit");

export function etcdActions(
    cache: ClusterCache<EtcdSpec>,
    etcd: EtcdClient,
): Actions & { addLearner: (request: { member: string }) => Promise<string> } {
    const { context, self } = cache;
    const snapshot = new UpgradeSnapshot(cache.volume, etcd);
    const list = async (): Promise<Member[]> =>
        asListed(cache, (await etcd.call("Cluster/MemberList", { linearizable: true })).members);
    const isEntryOf = (member: string, entry: Member): boolean =>
        isOld(entry)
            ? entry.name === member
            : entry.peerUrls.includes(peerUrl(context, cache.spec, member)) ||
              ownerOf(context, cache.spec, entry) === member;
    const entryOf = async (member: string): Promise<Member | undefined> =>
        (await list()).find((entry) => isEntryOf(member, entry));

    async function transferLeadership({ to }: { to?: string }): Promise<void> {
        const status = await etcd.call("Maintenance/Status", {});
        if (status.leader !== status.header.memberId) return;
        const successor = to ?? (await cache.successors())[0];
        const entry = successor === undefined ? undefined : await entryOf(successor);
        if (!entry) return;
        await etcd.call("Maintenance/MoveLeader", { id: entry.id });
        await context.recordEvent("HandedOver", `${self} transferred the leadership to ${successor}.`);
    }

    const rejections = new UnhealthyRejections();
    /** A leader that keeps rejecting a change of membership while all others serve transfers its leadership. */
    async function change<T>(member: string, request: Promise<T>): Promise<T> {
        try {
            return await request;
        } catch (error) {
            if (rejections.persist(error, context.clock.uptimeMs())) {
                const serving = await cache.successors();
                if (cache.others.every((other) => other === member || serving.includes(other)))
                    await transferLeadership({ to: serving.find((other) => other !== member) });
            }
            throw error;
        }
    }

    /**
     * A sidecar that stood still acts late, so a removal does not trust its cache. The record is read after the list, so
     * that the entry cannot be that of the member's successor.
     */
    async function lookUp(member: string): Promise<{ entry?: Member; membership?: Membership; record: ClusterRecord }> {
        const entry = await entryOf(member);
        const record = await readRecord(context);
        if (!record) throw new Error("the cluster record is missing");
        return { entry, membership: record.memberships[member], record };
    }

    async function remove(member: string, entry: Member | undefined): Promise<void> {
        if (!entry) return;
        await change(member, etcd.call("Cluster/MemberRemove", { id: entry.id }));
        await context.recordEvent("MemberRemoved", `Removed ${member} from etcd's member list.`);
    }

    return {
        transferLeadership,
        async removeMember({ member }) {
            const { entry, membership, record } = await lookUp(member);
            if (entry && isOld(entry) && record.takeOver && isReversible(record.takeOver))
                throw new Error(`${member} stays until takeOver.removeOldMembers is set`);
            if (membership) throw new Error(`${member} is in the cluster record, and so stays on etcd's member list`);
            await remove(member, entry);
        },
        async removeLostMember({ member }) {
            const { entry, membership } = await lookUp(member);
            if (membership?.lostClaim) await remove(member, entry);
        },
        async addLearner({ member }) {
            const { entry: former, membership, record } = await lookUp(member);
            if (!membership || membership.phase === "established")
                throw new Error(`the record does not show that ${member} is joining`);
            // Under its old id the member would be held to votes and entries that it has forgotten.
            await remove(member, former);
            const { members } = await change(
                member,
                etcd.call("Cluster/MemberAdd", {
                    peerUrls: [peerUrl(context, cache.spec, member, record.takeOver)],
                    isLearner: true,
                }),
            );
            await context.recordEvent("LearnerAdded", `Added ${member} as a learner.`);
            return memberListFlag(asListed(cache, members));
        },
        async prepareUpgrade({ to }) {
            const floor = upgradeFloors[to] ?? "0.0.0";
            const behind = (await cache.reports([self, ...cache.others])).find(
                ({ version }) => version && isOlder(version, floor),
            );
            if (behind) {
                throw new TerminalError(
                    `version ${to} needs ${floor} or later first, but ${behind.member} runs ${behind.version}. Update to that.`,
                );
            }
            const path = await snapshot.save(to, historyOf(cache.record));
            await context.recordEvent("SnapshotSaved", `Saved a snapshot as ${path} on the volume of ${self}.`);
        },
        provision: () => provision(context, cache.spec, etcd),
    };
}

/** etcd's member list, with the old members marked while a take-over may have any. */
export function asListed({ context, spec, record }: ClusterCache<EtcdSpec>, members: Member[]): Member[] {
    return record.takeOver && record.takeOver.phase !== "complete" ? markOld(context, spec, members) : members;
}
