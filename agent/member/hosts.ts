// The server's /etc/hosts. Cluster DNS keeps a restarted member's old address for 30 s, during which its peers
// could not reach it, so the agent lists the members' addresses itself. A member that is not listed is left to DNS.
import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import type { Site } from "../cluster/site";
import { type Description, paths } from "../description";
import { readText } from "../files";

export function writeHosts(site: Site, description: Description, addresses: Map<string, string>): void {
    const lines = [...new Map([...addresses, [site.pod, site.address]])].map(([member, address]) => {
        const host = `${member}.${description.headlessService}.${site.namespace}`;
        return `${address}\t${host} ${host}.svc\n`;
    });
    const content = `${readFileSync("/etc/hosts", "utf8")}\n${lines.join("")}`;
    if (readText(paths.hosts) === content) return;
    // In place, because the server's container mounts this very inode.
    const descriptor = openSync(paths.hosts, constants.O_WRONLY | constants.O_CREAT, 0o644);
    try {
        ftruncateSync(descriptor, writeSync(descriptor, content, 0));
    } finally {
        closeSync(descriptor);
    }
}
