import { authoritiesFile, identityFile, type Use } from "../certificates/credentials";
import type { Site } from "../cluster/site";
import { type EtcdDescription, paths, ports } from "../description";
import { readJson, replaceFile } from "../files";

/** How etcd gets its first member list. It is ignored once there is data, but for `force`. */
export interface Bootstrap {
    state: "new" | "existing";
    members: string;
    token?: string;
    force?: boolean;
}

type Place = Pick<Site, "namespace" | "pod">;

const hostOf = (place: Place, description: EtcdDescription, member: string): string =>
    `${member}.${description.headlessService}.${place.namespace}.svc`;

/** etcd stores this URL, so it leaves out the cluster's domain, which may change. */
export function peerUrl(place: Place, description: EtcdDescription, member: string): string {
    return description.spread?.[member] ?? `https://${hostOf(place, description, member)}:${ports.etcdPeer}`;
}

export function memberList(place: Place, description: EtcdDescription, members: string[]): string {
    return members.map((member) => `${member}=${peerUrl(place, description, member)}`).join(",");
}

export const clientScheme = ({ clientTls }: EtcdDescription): string => (clientTls ? "https" : "http");

function transportSecurity(use: Use): object {
    const file = identityFile(use);
    return { "cert-file": file, "key-file": file, "trusted-ca-file": authoritiesFile(use), "client-cert-auth": true };
}

export function renderConfig(
    place: Place,
    description: EtcdDescription,
    dataDirectory: string,
    bootstrap: Bootstrap,
): object {
    const scheme = clientScheme(description);
    const ownPeerUrl = peerUrl(place, description, place.pod);
    const peerTls = ownPeerUrl.startsWith("https:");
    const peerSecurity = {
        ...transportSecurity("peer"),
        // The check of a caller's address fails behind NAT and while DNS lags. The common name keeps clients out.
        "skip-client-san-verification": true,
        "allowed-cn": [description.certificates.peer?.commonName],
    };
    return {
        ...description.config,
        name: place.pod,
        "data-dir": dataDirectory,
        "listen-client-urls": `${scheme}://0.0.0.0:${ports.etcdClient}`,
        "listen-peer-urls": `${peerTls ? "https" : "http"}://0.0.0.0:${ports.etcdPeer}`,
        "listen-metrics-urls": `http://0.0.0.0:${ports.etcdMetrics}`,
        "advertise-client-urls": `${scheme}://${hostOf(place, description, place.pod)}:${ports.etcdClient}`,
        "initial-advertise-peer-urls": ownPeerUrl,
        "initial-cluster": bootstrap.members,
        "initial-cluster-state": bootstrap.state,
        "initial-cluster-token": bootstrap.token,
        "force-new-cluster": bootstrap.force,
        "client-transport-security": description.clientTls ? transportSecurity("server") : undefined,
        "peer-transport-security": peerTls ? peerSecurity : undefined,
    };
}

export function writeConfig(config: object): void {
    replaceFile(paths.etcdConfig, JSON.stringify(config, undefined, 2));
}

export function isForced(): boolean {
    return readJson<Record<string, unknown>>(paths.etcdConfig)?.["force-new-cluster"] === true;
}

/** With this, a restart of etcd's container can neither found a cluster, nor throw members out, nor rejoin empty. */
export function disarmed(config: Record<string, string>): object {
    return {
        ...config,
        "initial-cluster": `${config.name}=${config["initial-advertise-peer-urls"]}`,
        "initial-cluster-state": "existing",
        "force-new-cluster": undefined,
    };
}

export function disarmBootstrap(): void {
    writeConfig(disarmed(readJson(paths.etcdConfig) ?? {}));
}
