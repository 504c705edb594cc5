import * as kubernetes from "../../lib/validation/kubernetes";
import { boolean, input, integer, map, matching, object, text } from "../../lib/validation/rules";
import type { MonitoringArgs } from "../../model/args/monitoring";

const alertLabel = matching(
    /^(?!__|(?:namespace|quorate_cluster|alertname)$)[A-Za-z_]\w*$/,
    "Use letters, digits and underscores, and none of namespace, quorate_cluster and alertname.",
);

export const monitoringRule = object<MonitoringArgs>({
    enabled: boolean,
    podMonitor: boolean,
    alerts: boolean,
    dashboard: boolean,
    labels: kubernetes.labels,
    alertLabels: input(map(alertLabel, () => input(text), 100)),
    intervalSeconds: input(integer(1, 120)),
    maxBackupAgeSeconds: input(integer(60, 800 * 86_400)),
    docsUrl: input(
        matching(/^https?:\/\/[^\s#?{}]+$/, "Give a folder's URL, such as https://wiki.example.com/quorate/docs."),
    ),
});
