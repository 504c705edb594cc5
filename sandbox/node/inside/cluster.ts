import { waitFor } from "../../support/wait";
import { NODE_NAME } from "../addresses";
import { Api } from "./api";
import { apiServer, controllerManager, objectStore, scheduler } from "./control-plane";
import { createCredentials } from "./credentials";
import type { Daemon } from "./daemon";
import { setUpMounts, setUpNetwork } from "./machine";
import { startProvisioner } from "./provisioner";
import { containerRuntime, DNS_READY_URL, dnsServer, kubelet, PROXY_READY_URL, serviceProxy } from "./worker";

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

export class Cluster {
    private constructor(
        private readonly api: Api,
        private readonly apiServer: Daemon,
    ) {}

    /** Starts every daemon, in an order that spares each the back-off after a first failed attempt. */
    static async start(hostPort: number): Promise<Cluster> {
        await setUpMounts();
        await setUpNetwork();
        objectStore().start();
        containerRuntime().start();
        const api = new Api(await createCredentials(hostPort));
        const cluster = new Cluster(api, apiServer());
        await cluster.startApiServer();
        for (const daemon of [kubelet(), controllerManager(), scheduler(), serviceProxy(), dnsServer()]) {
            daemon.start();
        }
        await api.create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", KUBELET_ACCESS);
        await startProvisioner(api);
        return cluster;
    }

    async startApiServer(): Promise<void> {
        this.apiServer.start();
        await waitFor("kube-apiserver", PATIENCE_SECONDS, async () => (await this.api.get("/readyz")) === "ok");
    }

    stopApiServer(): Promise<void> {
        return this.apiServer.stop();
    }

    /** Returns once a new pod would run and reach Services by name. */
    async becomeReady(): Promise<void> {
        await this.startApiServer();
        const checks: Record<string, () => Promise<boolean>> = {
            kubelet: () => this.acceptsPods(),
            "kube-controller-manager": async () =>
                (await this.api.get("/api/v1/namespaces/default/serviceaccounts/default")) !== "",
            "kube-proxy": async () => (await fetch(PROXY_READY_URL)).ok,
            coredns: async () => (await fetch(DNS_READY_URL)).ok,
        };
        for (const [daemon, check] of Object.entries(checks)) {
            await waitFor(daemon, PATIENCE_SECONDS, check);
        }
    }

    private async acceptsPods(): Promise<boolean> {
        const { spec, status } = JSON.parse(await this.api.get(`/api/v1/nodes/${NODE_NAME}`)) as NodeObject;
        const isReady = status.conditions.some(
            (condition) => condition.type === "Ready" && condition.status === "True",
        );
        return isReady && !spec.taints?.some((taint) => taint.key === "node.kubernetes.io/not-ready");
    }
}
