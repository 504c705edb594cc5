// Tells the cluster's own members from the old ones on etcd's member list. Only peer URLs do, as names may coincide.
import type { EtcdSpec } from "../../../contract/etcd";
import type { PodContext } from "../../../core/pod-context";
import { hostOf } from "../config";
import type { Member } from "../port";

const oldPrefix = "old/";

type Own = Pick<PodContext, "namespace" | "pod" | "members">;

/** The cluster's own member that has the entry's peer URL, in either scheme. */
export function ownerOf(context: Own, spec: EtcdSpec, { peerUrls }: Member): string | undefined {
    const hosts = peerUrls.flatMap((url) => (URL.canParse(url) ? new URL(url).hostname : []));
    return context.members(spec).find((member) => hosts.includes(hostOf(context, spec, member)));
}

/** Gives each old member a name that no pod can have. */
export function markOld(context: Own, spec: EtcdSpec, members: Member[]): Member[] {
    return members.map((entry) =>
        ownerOf(context, spec, entry) ? entry : { ...entry, name: oldPrefix + (entry.name || hexOf(entry.id)) },
    );
}

export const isOld = ({ name }: Pick<Member, "name">): boolean => name.startsWith(oldPrefix);

/** An id as etcdctl and etcd's logs print it. */
export const hexOf = (id: string): string => BigInt(id).toString(16);
