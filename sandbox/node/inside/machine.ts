import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { state } from "../../paths";
import { run } from "../../support/run";
import { NODE_ADDRESS, NODE_NAME, SERVICE_RANGE } from "../addresses";

/** The kubelet would set these for the whole machine. Shown files that hold what it wants, it leaves them alone. */
const KUBELET_SYSCTLS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
};

export async function setUpMounts(): Promise<void> {
    // `unshare` has cut these mounts off from the host's; the kubelet needs them shared with containers.
    await run(["mount", "--make-rshared", "/"]);
    await run(["mount", "--types", "tmpfs", "tmpfs", "/run"]);
    mkdirSync(state.varLib, { recursive: true });
    await run(["mount", "--bind", state.varLib, "/var/lib"]);
    await run(["mount", "--bind", state.logs, "/var/log"]);
    for (const [name, value] of Object.entries(KUBELET_SYSCTLS)) {
        const file = join("/run", basename(name));
        writeFileSync(file, `${value}\n`);
        await run(["mount", "--bind", file, join("/proc/sys", name)]);
    }
}

/** There is no default route and no link to the host, so no packet can leave. */
export async function setUpNetwork(): Promise<void> {
    writeFileSync("/proc/sys/kernel/hostname", NODE_NAME);
    await run(["ip", "link", "set", "lo", "up"]);
    await run(["ip", "address", "add", `${NODE_ADDRESS}/32`, "dev", "lo"]);
    // A packet needs some route before kube-proxy's rules can redirect it.
    await run(["ip", "route", "add", SERVICE_RANGE, "dev", "lo", "src", NODE_ADDRESS]);
    writeFileSync("/proc/sys/net/ipv4/ip_forward", "1");
    writeFileSync("/proc/sys/net/bridge/bridge-nf-call-iptables", "1");
}
