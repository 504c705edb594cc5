import { createWriteStream, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Actions } from "../cluster/engine";
import { isOlder } from "../cluster/versions";
import type { EtcdDescription } from "../description";
import { Refusal } from "../log";
import type { Neighbourhood } from "../member/neighbourhood";
import { syncAccess } from "./access";
import type { EtcdClient } from "./client";
import { peerUrl } from "./config";
import type { Member } from "./protocol";
import { Refusals } from "./refusals";

/** The patch release that every member needs before the move to each minor version. */
const upgradeFloors: Record<string, string> = { "3.7": "3.6.11" };

async function saveSnapshot(etcd: EtcdClient, directory: string, name: string): Promise<string> {
    const path = join(directory, name);
    mkdirSync(directory, { recursive: true });
    await pipeline(etcd.snapshot(), createWriteStream(`${path}.partial`, { flush: true }));
    renameSync(`${path}.partial`, path);
    return path;
}

export function etcdActions(around: Neighbourhood<EtcdDescription>, etcd: EtcdClient): Actions {
    const { site, self } = around;
    const urlOf = (member: string): string => peerUrl(site, around.description, member);
    const list = async (): Promise<Member[]> => (await etcd.call("Cluster/MemberList", { linearizable: true })).members;
    const entryOf = async (member: string): Promise<Member | undefined> =>
        (await list()).find(({ peerUrls }) => peerUrls.includes(urlOf(member)));

    async function handOver({ to }: { to?: string }): Promise<void> {
        const status = await etcd.call("Maintenance/Status", {});
        if (status.leader !== status.header.memberId) return;
        const successor = to ?? (await around.successors())[0];
        const entry = successor === undefined ? undefined : await entryOf(successor);
        if (!entry) return;
        await etcd.call("Maintenance/MoveLeader", { id: entry.id });
        await site.announce("HandedOver", `${self} handed the lead to ${successor}.`);
    }

    const refusals = new Refusals();
    /** Changes are asked of the leader, so one that keeps refusing although all the others serve gives up the lead. */
    async function change<T>(member: string, request: Promise<T>): Promise<T> {
        try {
            return await request;
        } catch (error) {
            if (refusals.persist(error)) {
                const serving = await around.successors();
                if (around.others.every((other) => other === member || serving.includes(other)))
                    await handOver({ to: serving.find((other) => other !== member) });
            }
            throw error;
        }
    }

    async function expel({ member }: { member: string }): Promise<void> {
        const entry = await entryOf(member);
        if (!entry) return;
        await change(member, etcd.call("Cluster/MemberRemove", { id: entry.id }));
        await site.announce("MemberRemoved", `Removed ${member} from etcd's member list.`);
    }

    return {
        handOver,
        expel,
        async admit({ member }) {
            const standing = around.record.seats[member]?.standing;
            if (!standing || standing === "established")
                throw new Error(`the record does not yet show that ${member} is joining`);
            // Under its old id the member would be held to votes and entries that it has forgotten.
            await expel({ member });
            const { members } = await change(
                member,
                etcd.call("Cluster/MemberAdd", { peerUrls: [urlOf(member)], isLearner: true }),
            );
            await site.announce("LearnerAdded", `Added ${member} as a learner.`);
            return members.flatMap((entry) => entry.peerUrls.map((url) => `${nameOf(entry)}=${url}`)).join(",");
        },
        async prepareUpgrade({ to }) {
            const floor = upgradeFloors[to] ?? "0.0.0";
            const behind = (await around.reports([self, ...around.others])).find(
                ({ version }) => version && isOlder(version, floor),
            );
            if (behind) {
                throw new Refusal(
                    `version ${to} needs ${floor} or later first, but ${behind.member} runs ${behind.version}. Update to that.`,
                );
            }
            const path = await saveSnapshot(etcd, join(around.volume.root, "snapshots"), `before-${to}.db`);
            await site.announce("SnapshotSaved", `Saved a snapshot as ${path} on the volume of ${self}.`);
        },
        provision: () => syncAccess(etcd, around.description.access),
    };
}

/** A member that has never started has no name yet, but its host is named after it. */
export function nameOf({ name, peerUrls }: Member): string {
    return name || (new URL(peerUrls[0] ?? "").hostname.split(".")[0] ?? "");
}
