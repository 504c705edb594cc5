// MySQL refuses a clone between servers whose version_compile_machine differs. Binary logs suit any architecture.
import { holdsItsData, type Membership } from "../../core/record";
import type { MemberStatus, Report } from "../../core/report";
import { containsAll } from "./gtids";
import type { Session } from "./port";

/** Each is absent while mysqld does not answer, and from an agent of an earlier release. */
export interface DonorStatus extends MemberStatus {
    /** As the label kubernetes.io/arch spells it. */
    architecture?: string;
    /** The GTIDs that are in none of the member's binary logs. */
    purged?: string;
    /** The part of `position` that the member has applied. */
    executed?: string;
    /** Its group_replication_preemptive_garbage_collection, in which all members of a group must agree. */
    preemptiveCollection?: boolean;
}

const kubernetesNames: Record<string, string> = { x86_64: "amd64", aarch64: "arm64" };

export const architectureOf = (machine: string | undefined): string | undefined =>
    machine && (kubernetesNames[machine] ?? machine);

export async function readDonorStatus(
    session: Session,
): Promise<Pick<DonorStatus, "architecture" | "purged" | "preemptiveCollection">> {
    const [row] = await session.query<{ machine: string; purged: string; preemptive: number }>(
        `SELECT @@version_compile_machine AS machine, @@gtid_purged AS purged,
            @@group_replication_preemptive_garbage_collection AS preemptive`,
        2000,
    );
    return {
        architecture: architectureOf(row?.machine),
        purged: row?.purged,
        preemptiveCollection: Boolean(row?.preemptive),
    };
}

/**
 * Without preemptive garbage collection, certification keeps a minute's changed rows in memory. A group refuses a member
 * that differs in it, so a joiner follows the group, and a new group has it unless an earlier release's agent is to join.
 * Undefined stands for mysqld's own default.
 */
export function preemptiveCollectionAmong(peers: DonorStatus[]): boolean | undefined {
    const group = peers.filter(({ serving }) => serving);
    if (group.length > 0) return group.find((peer) => peer.preemptiveCollection !== undefined)?.preemptiveCollection;
    return peers.some((peer) => peer.position !== undefined && peer.executed === undefined) ? undefined : true;
}

export function mayClone(own: string | undefined, { architecture }: DonorStatus): boolean {
    return own === undefined || architecture === undefined || architecture === own;
}

export function explainMismatch(own: string | undefined, [donor]: DonorStatus[]): string {
    return [
        `MySQL cannot clone from ${donor?.architecture} to this pod's ${own}.`,
        `Set scheduling.nodeSelector to { "kubernetes.io/arch": "${donor?.architecture}" }.`,
    ].join("\n");
}

/** The member to copy, if the joiner is empty or no peer has the binary logs that it lacks. A replica is preferred. */
export function donorToClone(
    { architecture, transactions, empty }: Pick<Joiner, "architecture" | "transactions"> & { empty: boolean },
    serving: Report<DonorStatus>[],
): string | undefined {
    if (!empty && serving.some(({ purged = "" }) => containsAll(transactions, purged))) return undefined;
    // A clone replaces the joiner's data, so the donor must have all of that, and more.
    const isAhead = ({ executed = "" }: DonorStatus): boolean =>
        containsAll(executed, transactions) && !containsAll(transactions, executed);
    const rank = ({ cannotLead, leader }: DonorStatus): number => (cannotLead ? 2 : Number(leader));
    return serving
        .filter((donor) => mayClone(architecture, donor) && isAhead(donor))
        .toSorted((a, b) => rank(a) - rank(b))[0]?.member;
}

interface Joiner {
    self: string;
    memberships: Record<string, Membership>;
    architecture?: string;
    transactions: string;
}

/**
 * Why a join would fail, if no serving member can be cloned and none has the binary logs that the joiner lacks.
 * Group Replication tries each donor, and then the logs, by itself. `lasting` means that no other donor may yet come.
 */
export function lackOfDonors(
    { self, memberships, architecture, transactions }: Joiner,
    peers: Report<DonorStatus>[],
): { why: string; lasting: boolean } | undefined {
    const donors = peers.filter(({ serving }) => serving);
    if (donors.some((donor) => mayClone(architecture, donor) || containsAll(transactions, donor.purged ?? "")))
        return undefined;
    const mayHelp = ([member, membership]: [string, Membership]): boolean =>
        member !== self && holdsItsData(membership) && !donors.some((donor) => donor.member === member);
    return { why: explainMismatch(architecture, donors), lasting: !Object.entries(memberships).some(mayHelp) };
}
