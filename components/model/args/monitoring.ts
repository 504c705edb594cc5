import type * as pulumi from "@pulumi/pulumi";

/** What Prometheus and Grafana need in order to watch the cluster. No change restarts a member. */
export interface MonitoringArgs {
    /**
     * Whether to create any of it.
     * @default true, once `monitoring` is given
     */
    enabled?: boolean;
    /**
     * Whether to create a PodMonitor. It needs the Prometheus operator's CRDs.
     * @default true
     */
    podMonitor?: boolean;
    /**
     * Whether to create a PrometheusRule with the alerts. It needs the same CRDs.
     * @default true
     */
    alerts?: boolean;
    /**
     * Whether to create a ConfigMap with a dashboard, labelled `grafana_dashboard: "1"` for Grafana's sidecar.
     * @default true
     */
    dashboard?: boolean;
    /**
     * Labels for those three objects, by which your Prometheus selects them, such as `{ release: "prometheus" }`.
     * @default none
     */
    labels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * Labels for each alert, by which Alertmanager routes it.
     * @default only `severity`, `namespace` and `quorate_cluster`
     */
    alertLabels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * The time between scrapes.
     * @default 30
     */
    intervalSeconds?: pulumi.Input<number>;
    /**
     * How old the last good backup may be before an alert fires.
     * @default a quarter more than the longest pause in `backup.schedule`, and an hour; with no schedule, no alert
     */
    maxBackupAgeSeconds?: pulumi.Input<number>;
    /**
     * Where your copy of the manual's `docs` folder is served, for each alert's `runbook_url`.
     * @default "node_modules/quorate/docs", where the package has it
     */
    docsUrl?: pulumi.Input<string>;
}
