import { waitFor } from "../../support/wait";
import { CONTROL_PLANE, WORKERS } from "../addresses";
import { Api } from "./api";
import { apiServer, controllerManager, objectStore, scheduler } from "./control-plane";
import { createCredentials } from "./credentials";
import type { Daemon } from "./daemon";
import { installDiskDriver } from "./disk-driver";
import { DNS_READY_URL, dnsServer } from "./dns";
import { createSwitch } from "./links";
import { CONTROL_PLANE_ADDRESS, networks } from "./networks";
import { startProvisioner } from "./provisioner";
import { proxyHealthUrl, serviceProxy } from "./service-proxy";
import { WorkerMachine } from "./worker-machine";

const PATIENCE_SECONDS = 120;

interface NodeObject {
    readonly spec: { readonly taints?: readonly { readonly key: string }[] };
    readonly status: { readonly conditions: readonly { readonly type: string; readonly status: string }[] };
}

/** Lets the API server ask the kubelet for logs, exec and port forwarding. */
const KUBELET_ACCESS = {
    metadata: { name: "api-server-to-kubelet" },
    roleRef: { kind: "ClusterRole", name: "system:kubelet-api-admin" },
    subjects: [{ kind: "User", name: "kube-apiserver-kubelet-client" }],
};

/** A frozen node accepts the connection, and never answers. */
const answers = async (url: string): Promise<boolean> => (await fetch(url, { signal: AbortSignal.timeout(2000) })).ok;

/** Gives Services to the clients that run in the control plane's network. */
async function startClientsProxy(api: Api): Promise<void> {
    // At its start kube-proxy waits 30 s for a Node of its name, and afterwards needs none.
    const addresses = networks.map(({ controlPlane }) => ({ type: "InternalIP", address: controlPlane }));
    await api.create("/api/v1/nodes", { metadata: { name: CONTROL_PLANE }, status: { addresses } });
    serviceProxy(CONTROL_PLANE_ADDRESS).start();
    await waitFor("kube-proxy", PATIENCE_SECONDS, () => answers(proxyHealthUrl(CONTROL_PLANE_ADDRESS)));
    await api.delete(`/api/v1/nodes/${CONTROL_PLANE}`);
}

export class Cluster {
    private readonly workers = WORKERS.map((name) => new WorkerMachine(name));

    private constructor(
        private readonly api: Api,
        private readonly apiServer: Daemon,
    ) {}

    /** Starts every daemon, in an order that spares each the back-off after a first failed attempt. */
    static async start(hostPort: number): Promise<Cluster> {
        await createSwitch();
        installDiskDriver();
        objectStore().start();
        const api = new Api(CONTROL_PLANE_ADDRESS, await createCredentials(hostPort));
        const cluster = new Cluster(api, apiServer());
        await cluster.startApiServer();
        await startClientsProxy(api);
        for (const daemon of [controllerManager(), scheduler(), dnsServer()]) {
            daemon.start();
        }
        await api.create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", KUBELET_ACCESS);
        await startProvisioner(api);
        return cluster;
    }

    worker(name: string): WorkerMachine {
        const worker = this.workers.find((candidate) => candidate.name === name);
        if (worker === undefined) throw new Error(`There is no worker "${name}". Use one of: ${WORKERS.join(", ")}.`);
        return worker;
    }

    async startApiServer(): Promise<void> {
        this.apiServer.start();
        await waitFor("kube-apiserver", PATIENCE_SECONDS, async () => (await this.api.get("/readyz")) === "ok");
    }

    stopApiServer(): Promise<void> {
        return this.apiServer.stop();
    }

    /** Starts whatever is stopped, and returns once a new pod would run on any worker and reach Services by name. */
    async becomeReady(): Promise<void> {
        await this.startApiServer();
        await Promise.all(this.workers.map((worker) => worker.powerOn().then(() => worker.order("start-kubelet"))));
        const checks: Record<string, () => Promise<boolean>> = {
            "kube-controller-manager": async () =>
                (await this.api.get("/api/v1/namespaces/default/serviceaccounts/default")) !== "",
            "kube-proxy": () => answers(proxyHealthUrl(CONTROL_PLANE_ADDRESS)),
            coredns: () => answers(DNS_READY_URL),
        };
        for (const worker of WORKERS) {
            checks[`the kubelet of ${worker}`] = () => this.acceptsPods(worker);
            checks[`the kube-proxy of ${worker}`] = () => answers(proxyHealthUrl(networks[0].addressOf(worker)));
        }
        for (const [daemon, check] of Object.entries(checks)) {
            await waitFor(daemon, PATIENCE_SECONDS, check);
        }
    }

    private async acceptsPods(worker: string): Promise<boolean> {
        // The Node's status can be from before a fault, so the kubelet is asked too.
        await this.api.get(`/api/v1/nodes/${worker}/proxy/healthz`);
        const { spec, status } = JSON.parse(await this.api.get(`/api/v1/nodes/${worker}`)) as NodeObject;
        const isReady = status.conditions.some(
            (condition) => condition.type === "Ready" && condition.status === "True",
        );
        return (
            isReady && !spec.taints?.some((taint) => /^node\.kubernetes\.io\/(not-ready|unreachable)$/.test(taint.key))
        );
    }
}
