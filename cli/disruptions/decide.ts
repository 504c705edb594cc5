// Whether a member may be stopped, replaced or made the leader now. Each function returns the reason why not.
import { containerNames } from "../../agent/contract/names";
import { isReady, isRunning, staysReady } from "../../agent/core/kubernetes/pods";
import { servesAsMajority, votersOf } from "../../agent/core/record";
import type { Report } from "../../agent/core/report";
import type { Cluster } from "../cluster";

export interface Reports extends Pick<Cluster, "spec" | "record" | "members" | "pods" | "engine"> {
    /** By member, those that came. */
    reports: Map<string, Report>;
}

export const leaderIn = ({ reports }: Reports): Report | undefined =>
    [...reports.values()].find(({ leader, serving }) => leader && serving);

/** Silence is no proof that a member has no part in the quorum. */
export function mayServe({ reports, pods, engine }: Reports, member: string): boolean {
    return reports.get(member)?.serving ?? isRunning(pods.get(member), engine.name);
}

function withoutQuorum({ record, reports, pods }: Reports, member: string): string | undefined {
    const memberships = record?.memberships ?? {};
    const sound = [...reports.values()].filter(
        (report) => report.member !== member && !report.diskFault && staysReady(pods.get(report.member)),
    );
    if (servesAsMajority(sound, memberships)) return undefined;
    const others = votersOf(memberships).filter((voter) => voter !== member);
    const lacking = others.filter(
        (other) =>
            !sound.some(
                (report) => report.member === other && report.serving && memberships[other]?.phase === "established",
            ),
    );
    if (others.length === 0) return "it is the only member that votes";
    return `the other members are no majority without it${lacking.length > 0 ? `: ${lacking.join(", ")} ${lacking.length > 1 ? "are" : "is"} not known to be sound` : ""}`;
}

const inTakeOver = ({ record }: Reports): string | undefined =>
    record?.takeOver && record.takeOver.phase !== "complete"
        ? "a take-over is under way, in which the quorum depends on more than these members"
        : undefined;

export function againstRestart(seen: Reports, member: string): string | undefined {
    const { spec, members, reports, pods, engine } = seen;
    const serving = [...reports.values()].filter((report) => report.serving);
    // An etcd member that fails a read may still give the vote that the others serve by.
    const isListed = serving.some(({ memberList }) => memberList?.includes(member) ?? true);
    if (!isRunning(pods.get(member), engine.name) || (!mayServe(seen, member) && !isListed)) return undefined;
    // In an outage there is no quorum to lose, and a restart may be the cure.
    if (serving.length === 0 && !members.some((each) => isReady(pods.get(each)))) return undefined;
    if (spec.spread)
        return reports.get(member)?.remotePeersUp
            ? undefined
            : "it is not known to reach both members in the other Kubernetes clusters";
    return inTakeOver(seen) ?? withoutQuorum(seen, member);
}

export function againstReplacement(seen: Reports, member: string): string | undefined {
    if (seen.spec.spread) return "a member of a spread lockserver is added again by hand, as docs/etcd.md says";
    const lockedOut = [...seen.reports.values()].find((report) => report.lockedOut)?.lockedOut;
    if (lockedOut) return `it could not join again: ${lockedOut}`;
    if (seen.record?.recoveringFrom) return `the cluster is still recovering from ${seen.record.recoveringFrom}`;
    return inTakeOver(seen) ?? withoutQuorum(seen, member);
}

export function againstLeading({ record, reports, pods }: Reports, member: string): string | undefined {
    const [report, pod] = [reports.get(member), pods.get(member)];
    if (!report) return `${member} ${isRunning(pod, containerNames.sidecar) ? "does not answer" : "is not running"}`;
    if (!report.serving || !staysReady(pod)) return `${member} does not serve`;
    if (record?.memberships[member]?.phase !== "established") return `${member} has not caught up`;
    if (report.diskFault) return `the volume of ${member} is ${report.diskFault}`;
    return report.cannotLead ? `${member} ${report.cannotLead}` : report.lagging ? `${member} lags` : undefined;
}

/** The member to move the leadership to: the one asked for, else the program's preferred one, else any that is fit. */
export function chooseSuccessor(
    seen: Reports,
    leader: Report,
    asked: string | undefined,
): { to: string } | { why: string } {
    if (leader.busyWith) return { why: `${leader.member} is running ${leader.busyWith}, which would be cut short` };
    const preferred = (member: string): number => Number(member === seen.spec.preferredLeader);
    const candidates = asked
        ? [asked]
        : seen.members.filter((member) => member !== leader.member).toSorted((a, b) => preferred(b) - preferred(a));
    const to = candidates.find((member) => !againstLeading(seen, member));
    return to
        ? { to }
        : {
              why:
                  candidates.map((member) => againstLeading(seen, member)).join(", and ") || "there is no other member",
          };
}
