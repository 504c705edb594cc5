// A double of gosoon/kubernetes-operator's controller in binary mode, for one resource. It follows the real one's
// phases, annotations and finalizer, and replaces whole objects as that does. Its Jobs exist only as a list.
import { setTimeout as sleep } from "node:timers/promises";
import type { Kubectl } from "../../../sandbox/clients/kubectl";

const operationKey = "app.kubernetes.io/operation";
const specKey = "app.kubernetes.io/spec";

const operations = {
    creating: { phase: "Creating", result: "create" },
    "scaling-up": { phase: "Scaling", result: "scale-up" },
    "scaling-down": { phase: "Scaling", result: "scale-down" },
    terminating: { phase: "Terminating", result: "terminate" },
};

const ipsOf = (spec: any): string[] => spec.cluster.nodeList.map(({ ip }) => ip);

/** What a round trip through the real controller's Go types adds. */
function withZeroValues(spec: any) {
    const lists = ["masterList", "nodeList", "etcdList"]
        .filter((key) => spec.cluster[key])
        .map((key) => [key, spec.cluster[key].map((host) => ({ "role:omitempty": "", ...host }))]);
    return {
        addons: {},
        cluster: { kubeVersion: "", imagesRegistry: "", ...spec.cluster, ...Object.fromEntries(lists) },
    };
}

export class EcsController {
    /** Each Job that it started, as its operation and the nodes that it acts on. */
    readonly jobs: string[] = [];
    /** How the Job that is running ends. */
    outcome: "succeed" | "fail" | "hang" = "succeed";
    /** Why the precheck fails, if it does. */
    precheckFailure: string | undefined;
    readonly kubeconfig = "the-admin-kubeconfig";

    private stopped = false;
    private running: Promise<void> | undefined;

    constructor(
        private readonly kubectl: Kubectl,
        private readonly name: string,
    ) {}

    start() {
        this.running = (async () => {
            while (!this.stopped) {
                await this.turn().catch((error) => {
                    if (!/Conflict|NotFound/.test(error.message)) throw error;
                });
                await sleep(400);
            }
        })();
    }

    async stop() {
        this.stopped = true;
        await this.running;
    }

    /** Writes an object as upstream's own server would. */
    async write(verb: "create" | "replace", object: any, ...flags: string[]) {
        const body = JSON.stringify({ ...object, spec: withZeroValues(object.spec) });
        const args = [
            verb,
            "--field-manager=kubernetes-operator",
            "--validate=false",
            "-o",
            "json",
            "-f",
            "-",
            ...flags,
        ];
        return JSON.parse(await this.kubectl.run(args, body));
    }

    private async turn() {
        const cluster = await this.kubectl.get<any>("kubernetesclusters", this.name);
        const { phase = "", reason } = cluster.status ?? {};
        const operation: string = cluster.metadata.annotations[operationKey];
        const scales = operation.startsWith("scaling");
        const tearsDown = cluster.metadata.deletionTimestamp && operation === "terminating";

        if (phase === "") return this.setStatus(cluster, { phase: "Prechecking" });
        if (phase === "Prechecking") {
            if (!this.precheckFailure && (scales || operation === "creating")) return this.startJob(cluster, operation);
            return this.setStatus(cluster, {
                phase: "Failed",
                reason: `[precheck] failed with:\n ${this.precheckFailure}`,
            });
        }
        if (phase === "Failed") {
            if (tearsDown || scales) return this.startJob(cluster, operation);
            return operation === "creating" && !reason ? this.setStatus(cluster, { phase: "" }) : undefined;
        }
        if (phase === operations[operation]?.phase) return this.endJob(cluster, operation);
        if (operation.endsWith("-failed")) return this.setStatus(cluster, { phase: "Failed" });
        if (cluster.metadata.deletionTimestamp) return tearsDown ? this.startJob(cluster, operation) : undefined;
        if (scales) return this.setStatus(cluster, { phase: "Prechecking" });
        if (operation === "creating") return this.setStatus(cluster, { phase: "Creating" });
        return phase === "Running" ? undefined : this.setStatus(cluster, { phase: "Running" });
    }

    private setStatus(cluster: any, status: object) {
        return this.write("replace", { ...cluster, status: { ...cluster.status, ...status } }, "--subresource=status");
    }

    private async startJob(cluster: any, operation: string) {
        const wanted = ipsOf(cluster.spec);
        const installed = operation.startsWith("scaling")
            ? ipsOf(JSON.parse(cluster.metadata.annotations[specKey]))
            : [];
        const [all, except] = operation === "scaling-down" ? [installed, wanted] : [wanted, installed];
        const jobName = `${operations[operation].result}-job-${this.jobs.length}`;
        await this.setStatus(cluster, { phase: operations[operation].phase, reason: "", jobName });
        this.jobs.push([operation, ...all.filter((ip) => !except.includes(ip))].join(" "));
        if (operation !== "creating") return;
        const patch = { metadata: { finalizers: [`kubernetescluster.ecs.yun.com/${this.name}`] } };
        await this.kubectl.run([
            "patch",
            "kubernetesclusters",
            this.name,
            "--type=merge",
            "--field-manager=kubernetes-operator",
            "-p",
            JSON.stringify(patch),
        ]);
    }

    private async endJob(cluster: any, operation: string) {
        const { outcome } = this;
        const { metadata } = cluster;
        if (outcome === "hang") return;
        metadata.annotations[operationKey] =
            `${operations[operation].result}-${outcome === "fail" ? "failed" : "finished"}`;
        if (outcome === "succeed") {
            metadata.annotations[specKey] = JSON.stringify(withZeroValues(cluster.spec));
            if (operation === "creating") await this.writeKubeconfig(cluster);
            if (operation === "terminating") metadata.finalizers = [];
        }
        await this.write("replace", cluster);
    }

    private writeKubeconfig({ apiVersion, kind, metadata: { name, namespace, uid } }: any) {
        const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
        return this.kubectl.apply({
            apiVersion: "v1",
            kind: "ConfigMap",
            metadata: { name: `${namespace}-${name}-kubeconfig`, ownerReferences },
            data: { kubeconfig: this.kubeconfig },
        });
    }
}
