// Enforces NetworkPolicies with kube-network-policies, for as long as a test wants.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Kubectl } from "./clients/kubectl";
import { sandboxEnvironment } from "./environment";
import { API_PORT, WORKERS } from "./node/addresses";
import { controlPlaneAddress, inWorkerNetwork, sandboxNetworks } from "./node/network";
import { state } from "./paths";
import { requireProgram, run } from "./support/run";
import { waitFor } from "./support/wait";
import { buildGoModule, goProgram } from "./tools/go";

const name = "kube-network-policies";
const queue = "100";

/** It knows no kubeconfig, so it is given the files of a pod's service account, in its own mounts. */
const AS_IF_IN_A_POD =
    'mount -t tmpfs tmpfs /var/run && mkdir -p /var/run/secrets/kubernetes.io && cp -r "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@"';

async function writeAccount(): Promise<string> {
    const kubectl = new Kubectl("kube-system", sandboxEnvironment());
    await kubectl.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });
    await kubectl.apply({
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRoleBinding",
        metadata: { name },
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
        subjects: [{ kind: "ServiceAccount", namespace: kubectl.namespace, name }],
    });
    const folder = join(state.config, name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "token"), (await kubectl.run(["create", "token", name])).trim());
    writeFileSync(join(folder, "ca.crt"), readFileSync(join(state.pki, "ca.crt")));
    return folder;
}

/** Its own rules need the kernel's nft_queue, which some machines lack, so these hand it each new connection of a pod. */
async function queueRules(worker: string, action: "--append" | "--delete"): Promise<void> {
    const rule = [
        "--match",
        "conntrack",
        "--ctstate",
        "NEW",
        "--jump",
        "NFQUEUE",
        "--queue-num",
        queue,
        "--queue-bypass",
    ];
    for (const { version } of sandboxNetworks()) {
        const iptables = [requireProgram(version === 4 ? "iptables" : "ip6tables"), "--table", "mangle", action];
        await run(inWorkerNetwork(worker, [...iptables, "FORWARD", ...rule]));
        await run(inWorkerNetwork(worker, [...iptables, "INPUT", "--in-interface", "cni0", ...rule]));
    }
}

async function enforceOn(worker: string, account: string): Promise<() => Promise<void>> {
    const flags = [`--hostname-override=${worker}`, `--nfqueue-id=${queue}`, "--metrics-bind-address=127.0.0.1:9080"];
    const command = ["/bin/sh", "-c", AS_IF_IN_A_POD, account, goProgram("network-policies", name), ...flags];
    const [program = "", ...args] = inWorkerNetwork(worker, command);
    const log = openSync(join(state.logs, worker, `${name}.log`), "a");
    const apiServer = { KUBERNETES_SERVICE_HOST: controlPlaneAddress(), KUBERNETES_SERVICE_PORT: String(API_PORT) };
    const child = spawn(program, args, { env: { ...process.env, ...apiServer }, stdio: ["ignore", log, log] });
    const exited = once(child, "exit");
    await waitFor(`${name} to listen on ${worker}`, 30, () =>
        readFileSync(`/proc/${child.pid}/net/netfilter/nfnetlink_queue`, "utf8").trim().startsWith(queue),
    );
    await queueRules(worker, "--append");
    return async () => {
        await queueRules(worker, "--delete");
        // On this signal it takes its own rules away.
        child.kill("SIGINT");
        await exited;
    };
}

/** Returns the way to stop. */
export async function enforceNetworkPolicies(): Promise<() => Promise<unknown>> {
    await buildGoModule("network-policies");
    const account = await writeAccount();
    const stops = await Promise.all(WORKERS.map((worker) => enforceOn(worker, account)));
    return () => Promise.all(stops.map((stop) => stop()));
}
