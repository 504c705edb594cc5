// The server's /etc/hosts. Cluster DNS keeps a restarted member's old address for 30 s, during which its peers
// could not reach it, so the agent lists the members' addresses itself. A member that is not listed is left to DNS.
import { paths } from "../contract/paths";
import type { ClusterSpec } from "../contract/spec";
import type { PodContext } from "./pod-context";

export function writeHosts(context: PodContext, spec: ClusterSpec, addresses: Map<string, string>): void {
    const { disk, namespace, pod, address: ownAddress } = context;
    const lines = [...new Map([...addresses, [pod, ownAddress]])].map(([member, address]) => {
        const host = `${member}.${spec.headlessService}.${namespace}`;
        return `${address}\t${host} ${host}.svc\n`;
    });
    const content = `${disk.read("/etc/hosts") ?? ""}\n${lines.join("")}`;
    // The server's container mounts this file's inode, so the file cannot be replaced.
    if (disk.read(paths.hosts) !== content) disk.overwrite(paths.hosts, content);
}
