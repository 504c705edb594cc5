// From what was observed to a verdict, and to each problem with its fix.
import { addressOf } from "../../agent/contract/replication";
import { endOf } from "../../agent/core/kubernetes/jobs";
import { timeOf } from "../../agent/core/kubernetes/refusals";
import { hibernates, isMajority, votersOf } from "../../agent/core/record";
import { nameOf, suggest } from "../cluster";
import { backupProblems, backupsOf } from "./backups";
import { type JudgedMember, judgeMembers, problemsOf } from "./members";
import type { Observation } from "./observe";
import { proxiesOf, proxyProblems } from "./proxies";
import type { Health, Problem, Status } from "./types";

const recentMs = 3_600_000;
const mostWarnings = 5;
const fortnightMs = 14 * 86_400_000;

function updateOf({ cluster: { cluster, state }, jobs }: Observation): Status["update"] {
    const job = jobs.find((each) => nameOf(each) === `${cluster}-update`);
    if (!job) return undefined;
    const end = endOf(job);
    // The key still has the last update's end until this one has something to say.
    const progress = /^(end|finished)-/.test(state.progress ?? "") ? undefined : state.progress;
    if (!end) return { phase: "running", message: progress ?? "starting" };
    return end.type === "Failed" ? { phase: "failed", message: state.error ?? end.message ?? "" } : undefined;
}

interface Certificate {
    secret: string;
    start: number;
    expiry: number;
}

/** Each Secret's, as the member that has the oldest has it. */
function certificatesOf({ answers }: Observation): Certificate[] {
    const all = [...answers.values()].flatMap(({ metrics }) => {
        const times = (end: string): Map<string, number> => {
            const lines = metrics.matchAll(
                new RegExp(`^quorate_certificate_${end}_timestamp_seconds\\{secret="(.+)"\\} (\\S+)$`, "gm"),
            );
            return new Map([...lines].map(([, secret = "", seconds]) => [secret, Number(seconds) * 1000]));
        };
        const starts = times("start");
        return [...times("expiry")].map(([secret, expiry]) => ({ secret, expiry, start: starts.get(secret) ?? 0 }));
    });
    const sorted = all.toSorted((a, b) => a.expiry - b.expiry);
    return sorted.filter(({ secret }, index) => sorted.findIndex((other) => other.secret === secret) === index);
}

/** Renewal is due with a third of the life left, so a fifth left means that it has failed. */
function certificateProblems({ cluster, now }: Observation, certificates: Certificate[]): Problem[] {
    // Certificates are dated five minutes back.
    const due = certificates.filter(
        ({ start, expiry }) => expiry - now.getTime() < Math.min((expiry - start - 300_000) / 5, fortnightMs),
    );
    return due.map(({ secret, expiry }) => ({
        text: `The certificate in ${secret} ${expiry < now.getTime() ? "expired" : "expires"} at ${new Date(expiry).toISOString()}, and was not renewed.`,
        fixes: [
            "If you supply it or its CA, renew that Secret. Then change triggers.retry, and run pulumi up.",
            suggest(cluster, "logs", "-c", "agent"),
        ],
    }));
}

function recentWarnings({ cluster, warnings, now }: Observation): Status["warnings"] {
    // Every member fails its readiness probe as it starts, and many wait a moment for a volume. Its line says more.
    const isRoutine = ({ reason, involvedObject: { name = "" } }: Observation["warnings"][number]): boolean =>
        reason === "Unhealthy" ||
        (reason === "FailedScheduling" && cluster.pods.get(name)?.spec?.nodeName !== undefined);
    const recent = warnings.filter((event) => !isRoutine(event) && now.getTime() - timeOf(event) < recentMs);
    const distinct = new Map(recent.toSorted((a, b) => timeOf(a) - timeOf(b)).map((event) => [event.message, event]));
    return [...distinct.values()]
        .toSorted((a, b) => timeOf(a) - timeOf(b))
        .slice(-mostWarnings)
        .map((event) => ({
            at: new Date(timeOf(event)).toISOString(),
            reason: event.reason ?? "",
            object: event.involvedObject.name ?? "",
            message: event.message ?? "",
        }));
}

/** Why the cluster takes no writes, if it does not. */
function outageOf({ cluster }: Observation, members: JudgedMember[], takesWrites: boolean): Problem | undefined {
    if (takesWrites) return undefined;
    const { record, engine } = cluster;
    const watch = suggest(cluster, "status", "--watch");
    if (!record)
        return {
            text: "The cluster has not been bootstrapped.",
            fixes: ["Mend what keeps the members from starting, and run pulumi up."],
        };
    if (record.hibernatingSince)
        return {
            text: "The cluster has not woken from hibernation.",
            fixes: ["Run pulumi up, or wait for the update that is running."],
        };
    const voters = votersOf(record.memberships);
    const answering = members.filter(
        ({ status, pod, silence }) => voters.includes(status.name) && pod?.serverRunning && silence !== "node",
    );
    const recover =
        "If the others are gone for good, make sure that they are stopped, change triggers.recover, and run pulumi up. Writes that only they had are lost.";
    if (!isMajority(answering.length, voters.length))
        return {
            text: `The majority is lost: ${answering.length} of ${voters.length} members run.`,
            fixes: ["Bring the other members back.", recover],
        };
    const waits = members.some(({ status }) => status.state.includes("triggers.recover"));
    return {
        text: `There is no ${engine.roles.leader} that takes writes and that clients can reach.`,
        fixes: waits
            ? ["Bring back the members that are waited for.", recover]
            : [`An election takes seconds: ${watch}`, suggest(cluster, "logs")],
    };
}

function summaryOf({ cluster, answers }: Observation, members: JudgedMember[]): string {
    const { record, engine } = cluster;
    if (hibernates(cluster)) return `since ${record?.hibernatingSince}. To wake it, remove hibernate and run pulumi up`;
    const serving = `${members.filter((member) => member.serving).length} of ${members.length} members serve`;
    if (members.some(({ server }) => server.problem?.stopsWrites)) return `${serving}, but only reads`;
    const leader = members.find((member) => member.leader)?.status.name;
    const source = record?.replication?.source;
    const follows = source ? `. It follows ${addressOf(source)}, and takes no writes` : "";
    const summary = leader ? `${serving}, and ${leader} is the ${engine.roles.leader}${follows}` : serving;
    const byPodsAlone =
        members.some((member) => member.serving) && [...answers.values()].every(({ metrics }) => !metrics);
    return byPodsAlone
        ? `${summary}. That is by their pods alone, which stay ready for a minute on a dead node`
        : summary;
}

export function assess(seen: Observation): Status {
    const { cluster } = seen;
    const { spec, engine, client } = cluster;
    const [members, update, backups, certificates] = [
        judgeMembers(seen),
        updateOf(seen),
        backupsOf(seen),
        certificatesOf(seen),
    ];
    // A member that serves has a leader, which may be one of another Kubernetes cluster or of a take-over's old members.
    const takesWrites = members.some(
        ({ leader, serving, pod }) => pod?.ready && (engine.writeService ? leader : serving),
    );
    const proxies = hibernates(cluster) ? undefined : proxiesOf(seen);
    const outage = outageOf(seen, members, takesWrites);
    const others = { serve: takesWrites, updating: update?.phase === "running" };
    // In the election that follows a node's death, the others fail to serve for a moment.
    const deadNodesFirst = members.toSorted((a, b) => Number(b.silence === "node") - Number(a.silence === "node"));
    const ofUpdate =
        update?.phase === "failed"
            ? [
                  {
                      text: `The last update failed: ${update.message}`,
                      fixes: ["Correct the cause, and run pulumi up.", suggest(cluster, "logs", "--jobs")],
                  },
              ]
            : [];
    const problems = hibernates(cluster)
        ? ofUpdate
        : [
              ...(outage ? [outage] : []),
              ...(cluster.record?.hibernatingSince
                  ? []
                  : deadNodesFirst.flatMap((member) => problemsOf(seen, member, others))),
              ...proxyProblems(seen, proxies),
              ...ofUpdate,
              ...certificateProblems(seen, certificates),
              ...backupProblems(seen, backups),
          ];
    const isDown =
        outage ??
        members.find(({ server }) => server.problem?.stopsWrites) ??
        proxies?.every(({ serving }) => !serving);
    const health: Health = hibernates(cluster)
        ? "hibernating"
        : isDown
          ? "down"
          : problems.length > 0
            ? "degraded"
            : "healthy";
    const versions = [...new Set(members.flatMap(({ server }) => server.version ?? []))];
    return {
        name: cluster.name,
        namespace: client.namespace,
        engine: engine.name,
        version: versions.toSorted().join(", ") || spec.version,
        health,
        summary: summaryOf(seen, members),
        members: members.map(({ status, pod }) =>
            hibernates(cluster) && !pod ? { ...status, state: "stopped" } : status,
        ),
        proxies,
        backups,
        certificates: certificates.map(({ secret, expiry }) => ({ secret, expires: new Date(expiry).toISOString() })),
        update,
        problems,
        warnings: recentWarnings(seen),
        unread: seen.unread,
    };
}
