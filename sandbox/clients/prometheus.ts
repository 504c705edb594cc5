import { IMAGES } from "../images/names";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";
import { startPod } from "./pod";

interface PodMonitor {
    metadata: { name: string };
    spec: {
        selector: { matchLabels: Record<string, string> };
        podTargetLabels?: string[];
        podMetricsEndpoints: {
            port: string;
            interval: string;
            relabelings?: Record<"targetLabel" | "replacement", string>[];
        }[];
    };
}

export interface Series {
    metric: Record<string, string>;
    value: [number, string];
}

const name = "prometheus";

/** Stands in for the Prometheus operator, for the fields that Quorate's PodMonitors use. */
function scrapeConfigs(namespace: string, { metadata, spec }: PodMonitor): object[] {
    const plain = (label: string): string => label.replace(/\W/g, "_");
    const keep = (source: string, regex: string): object => ({
        action: "keep",
        source_labels: [`__meta_kubernetes_${source}`],
        regex,
    });
    const copy = (source: string, target_label: string): object => ({
        source_labels: [`__meta_kubernetes_${source}`],
        target_label,
    });
    return spec.podMetricsEndpoints.map(({ port, interval, relabelings = [] }) => ({
        job_name: `${metadata.name}/${port}`,
        scrape_interval: interval,
        kubernetes_sd_configs: [{ role: "pod", namespaces: { names: [namespace] } }],
        relabel_configs: [
            ...Object.entries(spec.selector.matchLabels).map(([label, value]) =>
                keep(`pod_label_${plain(label)}`, value),
            ),
            keep("pod_container_port_name", port),
            copy("namespace", "namespace"),
            copy("pod_name", "pod"),
            ...(spec.podTargetLabels ?? []).map((label) => copy(`pod_label_${plain(label)}`, plain(label))),
            ...relabelings.map(({ targetLabel, replacement }) => ({ target_label: targetLabel, replacement })),
        ],
    }));
}

/** A real Prometheus in a pod, which follows the PodMonitors and PrometheusRules that its namespace has when it starts. */
export class Prometheus {
    private constructor(private readonly kubectl: Kubectl) {}

    static async start(kubectl: Kubectl, selector: string): Promise<Prometheus> {
        const monitors = await kubectl.list<PodMonitor>("podmonitors", selector);
        const rules = await kubectl.list<{ spec: { groups: object[] } }>("prometheusrules", selector);
        const config = {
            global: { evaluation_interval: "2s" },
            rule_files: ["rules.json"],
            scrape_configs: monitors.flatMap((monitor) => scrapeConfigs(kubectl.namespace, monitor)),
        };
        const groups = rules.flatMap(({ spec }) => spec.groups);
        const data = { "config.json": JSON.stringify(config), "rules.json": JSON.stringify({ groups }) };
        await kubectl.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
        await kubectl.run(["create", "serviceaccount", name]);
        await kubectl.run([
            "create",
            "rolebinding",
            name,
            "--clusterrole=view",
            `--serviceaccount=${kubectl.namespace}:${name}`,
        ]);
        await startPod(kubectl, {
            name,
            account: name,
            image: IMAGES.prometheus,
            command: ["/bin/prometheus", "--config.file=/config/config.json", "--storage.tsdb.path=/tmp/data"],
            mounts: { "/config": { configMap: { name } } },
        });
        const prometheus = new Prometheus(kubectl);
        await waitFor("Prometheus to answer", 60, async () => (await prometheus.query("vector(1)")).length === 1);
        return prometheus;
    }

    async query(query: string): Promise<Series[]> {
        return (await this.get<{ result: Series[] }>(`query?${new URLSearchParams({ query }).toString()}`)).result;
    }

    async get<T>(path: string): Promise<T> {
        const proxy = `/api/v1/namespaces/${this.kubectl.namespace}/pods/${name}:9090/proxy`;
        return (JSON.parse(await this.kubectl.run(["get", "--raw", `${proxy}/api/v1/${path}`])) as { data: T }).data;
    }
}
