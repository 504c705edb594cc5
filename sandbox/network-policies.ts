// Enforces NetworkPolicies with kube-network-policies, for as long as a test wants.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Kubectl } from "./clients/kubectl";
import { sandboxEnvironment } from "./environment";
import { API_PORT, NODE_ADDRESS, NODE_NAME, POD_RANGE } from "./node/addresses";
import { inNodeNetwork } from "./node/network";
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
async function queueRules(action: "--append" | "--delete"): Promise<void> {
    for (const chain of ["FORWARD", "INPUT"]) {
        const match = ["--source", POD_RANGE, "--in-interface", "cni0", "--match", "conntrack", "--ctstate", "NEW"];
        const target = ["--jump", "NFQUEUE", "--queue-num", queue, "--queue-bypass"];
        await run(inNodeNetwork([requireProgram("iptables"), "--table", "mangle", action, chain, ...match, ...target]));
    }
}

/** Returns the way to stop. */
export async function enforceNetworkPolicies(): Promise<() => Promise<void>> {
    await buildGoModule("network-policies");
    const flags = [
        `--hostname-override=${NODE_NAME}`,
        `--nfqueue-id=${queue}`,
        "--metrics-bind-address=127.0.0.1:9080",
    ];
    const [program = "", ...args] = inNodeNetwork([
        "/bin/sh",
        "-c",
        AS_IF_IN_A_POD,
        await writeAccount(),
        goProgram("network-policies", name),
        ...flags,
    ]);
    const log = openSync(join(state.logs, `${name}.log`), "a");
    const env = { ...process.env, KUBERNETES_SERVICE_HOST: NODE_ADDRESS, KUBERNETES_SERVICE_PORT: String(API_PORT) };
    const child = spawn(program, args, { env, stdio: ["ignore", log, log] });
    const exited = once(child, "exit");
    await waitFor(`${name} to listen`, 30, () =>
        readFileSync(`/proc/${child.pid}/net/netfilter/nfnetlink_queue`, "utf8").trim().startsWith(queue),
    );
    await queueRules("--append");
    return async () => {
        await queueRules("--delete");
        // On this signal it takes its own rules away.
        child.kill("SIGINT");
        await exited;
    };
}
