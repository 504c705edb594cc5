import { etcdPaths, etcdPorts, type EtcdSpec, requiresCertificate } from "../../contract/etcd";
import type { TakeOverRecord } from "../../contract/take-over";
import type { PodContext } from "../../core/pod-context";
import { type Disk, readJson } from "../../core/ports/disk";
import { authoritiesFile, type CertificateUse, identityFile } from "../../tls/credentials";
import type { Member } from "./port";
import { peerSetupOf } from "./take-over/peer-setup";

/** How etcd gets its first member list. Once there is data, etcd ignores all of this except `force`. */
export interface Bootstrap {
    state: "new" | "existing";
    members: string;
    token?: string;
    force?: boolean;
}

type OwnPod = Pick<PodContext, "namespace" | "pod">;

export const hostOf = (own: OwnPod, spec: EtcdSpec, member: string): string =>
    `${member}.${spec.headlessService}.${own.namespace}.svc`;

/** etcd stores this URL, so it leaves out the cluster's domain, which may change. */
export function peerUrl(own: OwnPod, spec: EtcdSpec, member: string, takeOver?: TakeOverRecord): string {
    return (
        spec.spread?.[member] ??
        `${peerSetupOf(takeOver, member).scheme}://${hostOf(own, spec, member)}:${etcdPorts.peer}`
    );
}

export function initialCluster(own: OwnPod, spec: EtcdSpec, members: string[], takeOver?: TakeOverRecord): string {
    return members.map((member) => `${member}=${peerUrl(own, spec, member, takeOver)}`).join(",");
}

/** A member that has never started has no name yet, but its host is named after it. */
export function nameOf({ name, peerUrls }: Member): string {
    return name || (new URL(peerUrls[0] ?? "").hostname.split(".")[0] ?? "");
}

/** The `initial-cluster` for a member that joins those on the list. */
export function memberListFlag(members: Member[]): string {
    return members.flatMap((entry) => entry.peerUrls.map((url) => `${nameOf(entry)}=${url}`)).join(",");
}

export const clientScheme = ({ clientTls }: EtcdSpec): string => (clientTls ? "https" : "http");

function transportSecurity(use: CertificateUse, mutual = true): object {
    const identity = { "cert-file": identityFile(use), "key-file": identityFile(use) };
    // With a trusted CA, etcd demands a certificate whatever `client-cert-auth` says.
    return mutual ? { ...identity, "trusted-ca-file": authoritiesFile(use), "client-cert-auth": true } : identity;
}

export function peerSecurity(spec: EtcdSpec): object {
    return {
        ...transportSecurity("peer"),
        // etcd's check of a peer's address fails behind NAT and while DNS lags. The common name keeps clients out.
        "skip-client-san-verification": true,
        "allowed-cn": [spec.certificates.peer?.commonName],
    };
}

export function renderConfig(
    own: OwnPod,
    spec: EtcdSpec,
    dataDirectory: string,
    bootstrap: Bootstrap,
    takeOver?: TakeOverRecord,
): object {
    const scheme = clientScheme(spec);
    const ownPeerUrl = peerUrl(own, spec, own.pod, takeOver);
    const peerTls = ownPeerUrl.startsWith("https:");
    return {
        ...spec.config,
        name: own.pod,
        "data-dir": dataDirectory,
        "listen-client-urls": `${scheme}://0.0.0.0:${etcdPorts.client}`,
        "listen-peer-urls": `${peerTls ? "https" : "http"}://0.0.0.0:${etcdPorts.peer}`,
        "listen-metrics-urls": `http://0.0.0.0:${etcdPorts.metrics}`,
        "advertise-client-urls": `${scheme}://${hostOf(own, spec, own.pod)}:${etcdPorts.client}`,
        "initial-advertise-peer-urls": ownPeerUrl,
        "initial-cluster": bootstrap.members,
        "initial-cluster-state": bootstrap.state,
        "initial-cluster-token": bootstrap.token,
        "force-new-cluster": bootstrap.force,
        "client-transport-security": spec.clientTls
            ? transportSecurity("server", requiresCertificate(spec))
            : undefined,
        "peer-transport-security": peerTls ? peerSecurity(spec) : undefined,
    };
}

export function writeConfig(disk: Disk, config: object): void {
    disk.replace(etcdPaths.config, JSON.stringify(config, undefined, 2));
}

export function isForced(disk: Disk): boolean {
    return readJson<Record<string, unknown>>(disk, etcdPaths.config)?.["force-new-cluster"] === true;
}

/** With the result, a restart of etcd can neither bootstrap a cluster, nor force a new one, nor rejoin empty. */
export function withoutBootstrap(config: Record<string, string>): object {
    return {
        ...config,
        "initial-cluster": `${config.name}=${config["initial-advertise-peer-urls"]}`,
        "initial-cluster-state": "existing",
        "force-new-cluster": undefined,
    };
}

export function clearBootstrap(disk: Disk): void {
    writeConfig(disk, withoutBootstrap(readJson(disk, etcdPaths.config) ?? {}));
}

const defragThreshold = "bootstrap-defrag-threshold-megabytes";

/** With this, etcd defragments before it opens its client port. */
export const defragmentAtStart = { [defragThreshold]: 1 };

/** Whether the agent, and not `extraFlags`, has etcd defragment as it starts. */
export function defragmentsAtStart(disk: Disk, { config }: EtcdSpec): boolean {
    return readJson<EtcdSpec["config"]>(disk, etcdPaths.config)?.[defragThreshold] !== config[defragThreshold];
}

export function clearDefragmentAtStart(disk: Disk, { config }: EtcdSpec): void {
    writeConfig(disk, { ...readJson<object>(disk, etcdPaths.config), [defragThreshold]: config[defragThreshold] });
}
