import type { MysqlDescription } from "../../agent/description";
import { backupPlan } from "../backup/plans";
import type { Blueprint, Outline } from "../cluster/blueprint";
import { longestPauseSeconds } from "../validation/cron";
import { type Series, seriesLabels, seriesOf } from "./series";

interface Alert {
    /** Its heading in docs/monitoring.md too. */
    name: string;
    severity: "critical" | "warning";
    expr: string;
    for: string;
    /** What follows the cluster's name. */
    summary: string;
}

/** A member that cannot be scraped counts as down, also when none can. */
const countOf = (series: string): string => `(sum(${series}) or vector(0))`;

function memberAlerts(of: Series, { settings, description }: Blueprint): Alert[] {
    const serving = countOf(of("quorate_member_serving"));
    const [start, expiry] = ["start", "expiry"].map((end) => of(`quorate_certificate_${end}_timestamp_seconds`));
    const leaderless: Alert = {
        name: "NoPrimary",
        severity: "critical",
        expr: `${countOf(of("quorate_member_leader"))} < 1`,
        for: "1m",
        summary: "has no member that takes writes.",
    };
    return [
        {
            name: "QuorumLost",
            severity: "critical",
            expr: `2 * ${serving} <= (max(${of("quorate_cluster_voters")}) or vector(1))`,
            for: "1m",
            summary: "has no serving majority.",
        },
        // A spread lockserver's leader may be in another Kubernetes cluster.
        ...(description.spread ? [] : [leaderless]),
        {
            name: "MemberDown",
            severity: "warning",
            expr: `${serving} < ${settings.replicas}`,
            for: "5m",
            summary: `has {{ $value }} of ${settings.replicas} members serving.`,
        },
        {
            name: "VolumeFilling",
            severity: "warning",
            expr: `min by (pod) (${of("quorate_volume_free_bytes")} / ${of("quorate_volume_size_bytes")}) < 0.15`,
            for: "5m",
            summary: "has {{ $value | humanizePercentage }} free on the volume of {{ $labels.pod }}.",
        },
        {
            name: "CertificateExpiring",
            severity: "warning",
            // Renewal is due with a third of the life left, so a fifth means that it has failed.
            expr: `min by (secret) ((${expiry} - time()) < clamp_max((${expiry} - ${start}) / 5, ${14 * 86_400}))`,
            for: "10m",
            summary: "has a certificate in {{ $labels.secret }} that expires in {{ $value | humanizeDuration }}.",
        },
    ];
}

function etcdAlerts(of: Series): Alert[] {
    return [
        {
            name: "MemberLagging",
            severity: "warning",
            expr: `max by (pod) (${of("etcd_server_proposals_committed_total")} - ${of("etcd_server_proposals_applied_total")}) > 1000`,
            for: "5m",
            summary: "has {{ $labels.pod }} {{ $value }} entries behind.",
        },
        {
            name: "QuotaFilling",
            severity: "warning",
            expr: `max by (pod) (${of("etcd_mvcc_db_total_size_in_bytes")} / ${of("etcd_server_quota_backend_bytes")}) > 0.8`,
            for: "5m",
            summary: "uses {{ $value | humanizePercentage }} of its quota on {{ $labels.pod }}.",
        },
    ];
}

function mysqlAlerts(of: Series, { description }: Blueprint): Alert[] {
    const { maxLagSeconds } = description as MysqlDescription;
    return [
        {
            name: "MemberLagging",
            severity: "warning",
            expr: `max by (pod) (${of("quorate_replication_lag_seconds")}) > ${maxLagSeconds}`,
            for: "5m",
            summary: "has {{ $labels.pod }} {{ $value | humanizeDuration }} behind.",
        },
    ];
}

function backupAlerts(of: Series, { backups }: Outline, { settings: { backup, monitoring } }: Blueprint): Alert[] {
    // Until the first success, the age is the cluster's own.
    const stale = (name: string, event: string, seconds: number, what: string): Alert => ({
        name,
        severity: "warning",
        expr: `time() - (max(${of(`quorate_${event}_timestamp_seconds`)}) or max(${of("quorate_cluster_founded_timestamp_seconds")})) > ${seconds}`,
        for: "5m",
        summary: `has ${what} for {{ $value | humanizeDuration }}.`,
    });
    const scheduled = backup?.schedule ? longestPauseSeconds(backup.schedule) * 1.25 + 3600 : undefined;
    const backupSeconds = backup && (monitoring?.maxBackupAgeSeconds ?? scheduled);
    const logSeconds = 600 + 2 * backupPlan("", backup ?? {}).logIntervalSeconds;
    return [
        ...(backupSeconds ? [stale("BackupStale", "last_backup", backupSeconds, "had no good backup")] : []),
        ...(backups?.shipLogs ? [stale("LogShippingStale", "logs_shipped", logSeconds, "shipped no binary log")] : []),
    ];
}

/** The `spec` of a PrometheusRule, which is a rule file of Prometheus too. */
export function alertRules(outline: Outline, blueprint: Blueprint): object {
    const { namespace, monitoring = {} } = blueprint.settings;
    const of = seriesOf(namespace, outline.name);
    const docs = (monitoring.docsUrl ?? "node_modules/quorate/docs").replace(/\/+$/, "");
    const alerts = [
        ...memberAlerts(of, blueprint),
        ...(outline.engine === "etcd" ? etcdAlerts(of) : mysqlAlerts(of, blueprint)),
        ...backupAlerts(of, outline, blueprint),
    ];
    const rules = alerts.map(({ name, severity, summary, ...condition }) => ({
        alert: `Quorate${name}`,
        ...condition,
        labels: { severity, ...monitoring.alertLabels, ...seriesLabels(namespace, outline.name) },
        annotations: {
            summary: `${namespace}/${outline.name} ${summary}`,
            runbook_url: `${docs}/monitoring.md#quorate${name.toLowerCase()}`,
        },
    }));
    return { groups: [{ name: `quorate.${namespace}.${outline.name}`, rules }] };
}
