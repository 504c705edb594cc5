import { longestPauseSeconds } from "../../lib/validation/cron";
import type { ClusterLayout } from "../../model/layout";
import type { Alert, Series } from "../../model/monitoring";
import { defaultLogIntervalSeconds } from "../../model/settings";
import type { WorkloadSpec } from "../../model/workload";
import { seriesLabels, seriesOf } from "./series";

/** A member that cannot be scraped counts as down, also when none can. */
const countOf = (series: string): string => `(sum(${series}) or vector(0))`;

function memberAlerts(of: Series, { settings, spec }: WorkloadSpec): Alert[] {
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
        // A spread cluster's leader may be in another Kubernetes cluster.
        ...(spec.spread ? [] : [leaderless]),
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
            // Renewal is due with a third of the life left, so a fifth left means that renewal has failed.
            expr: `min by (secret) ((${expiry} - time()) < clamp_max((${expiry} - ${start}) / 5, ${14 * 86_400}))`,
            for: "10m",
            summary: "has a certificate in {{ $labels.secret }} that expires in {{ $value | humanizeDuration }}.",
        },
    ];
}

function backupAlerts(
    of: Series,
    { backups }: ClusterLayout,
    { settings: { backup, monitoring } }: WorkloadSpec,
): Alert[] {
    // Until the first success, the age counts from the cluster's bootstrap.
    const stale = (name: string, event: string, seconds: number, what: string): Alert => ({
        name,
        severity: "warning",
        expr: `time() - (max(${of(`quorate_${event}_timestamp_seconds`)}) or max(${of("quorate_cluster_founded_timestamp_seconds")})) > ${seconds}`,
        for: "5m",
        summary: `has ${what} for {{ $value | humanizeDuration }}.`,
    });
    const scheduled = backup?.schedule ? longestPauseSeconds(backup.schedule) * 1.25 + 3600 : undefined;
    const backupSeconds = backup && (monitoring?.maxBackupAgeSeconds ?? scheduled);
    const logSeconds = 600 + 2 * (backup?.pointInTime?.intervalSeconds ?? defaultLogIntervalSeconds);
    const logName = backups?.logShipping?.logName;
    const refused: Alert = {
        name: "BackupPodRefused",
        severity: "warning",
        expr: `max by (object, reason) (${of("quorate_backup_pod_refused")}) > 0`,
        for: "1m",
        summary: "cannot run {{ $labels.object }}: {{ $labels.reason }}",
    };
    return [
        ...(backups ? [refused] : []),
        ...(backupSeconds ? [stale("BackupStale", "last_backup", backupSeconds, "had no good backup")] : []),
        ...(logName ? [stale("LogShippingStale", "logs_shipped", logSeconds, `shipped no ${logName}`)] : []),
    ];
}

/** The `spec` of a PrometheusRule, which is a rule file of Prometheus too. */
export function alertRules(layout: ClusterLayout, workload: WorkloadSpec): object {
    if (layout.hibernates) return { groups: [] };
    const { namespace, monitoring = {} } = workload.settings;
    const of = seriesOf(namespace, layout.name);
    const docs = (monitoring.docsUrl ?? "node_modules/quorate/docs").replace(/\/+$/, "");
    const alerts = [
        ...memberAlerts(of, workload),
        ...layout.engine.alerts(of, workload.spec),
        ...backupAlerts(of, layout, workload),
    ];
    const rules = alerts.map(({ name, severity, summary, ...condition }) => ({
        alert: `Quorate${name}`,
        ...condition,
        labels: { severity, ...monitoring.alertLabels, ...seriesLabels(namespace, layout.name) },
        annotations: {
            summary: `${namespace}/${layout.name} ${summary}`,
            runbook_url: `${docs}/monitoring.md#quorate${name.toLowerCase()}`,
        },
    }));
    return { groups: [{ name: `quorate.${namespace}.${layout.name}`, rules }] };
}
