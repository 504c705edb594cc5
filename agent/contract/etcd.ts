import type { EngineContract } from "./engine";
import { paths } from "./paths";
import type { ClusterSpec } from "./spec";

export const etcdContract: EngineContract = { name: "etcd", volumePath: "/var/lib/etcd", metricsPort: 9782 };

export const etcdPorts = { client: 2379, peer: 2380, metrics: 2381 } as const;

export const etcdPaths = { config: `${paths.run}/etcd.json` } as const;

/** The Job commands for a cluster whose members an etcd operator runs. */
export type EtcdJobCommand = "certify" | "await-operator";

/** `quorate shell` runs this in the sidecar's container, with a socket's path and a user. */
export type EtcdMemberCommand = "relay-login";

/** The users of the agent and of the client Secret, where they log in by password. No declared user has such a name. */
export const etcdUsers = { agent: "_quorate-agent", client: "_quorate-client" } as const;

/** The keys of the passwords' Secret: the agent's password, and the other users' as a JSON object. */
export const passwordKeys = { agent: "agent", users: "users" } as const;

export interface EtcdPermission {
    prefix: string;
    write: boolean;
}

export interface EtcdAccess {
    roles: Record<string, EtcdPermission[]>;
    /** Each user's roles. A user logs in by password, or as the common name of a client certificate. */
    users: Record<string, string[]>;
}

export interface EtcdSpec extends ClusterSpec {
    engine: "etcd";
    clientTls: boolean;
    /** Set where clients use TLS, and show no certificate. */
    requireClientCertificate?: false;
    /** Entries of etcd's configuration file. */
    config: Record<string, string | number | boolean | string[]>;
    /** Absent when authentication is off. */
    access?: EtcdAccess;
    /** Set if any user has a password, so that there is a Secret of them. */
    passwords?: true;
}

type ClientPort = Pick<EtcdSpec, "clientTls" | "requireClientCertificate">;

export const requiresCertificate = (spec: ClientPort): boolean =>
    spec.clientTls && spec.requireClientCertificate !== false;

/** What etcd reads only at start. Its checksum is in the pod template, so a field that is absent adds nothing. */
export function startupConfigOf(spec: ClientPort & Pick<EtcdSpec, "config">): unknown[] {
    const { config, clientTls, requireClientCertificate } = spec;
    return requireClientCertificate === false ? [config, clientTls, requireClientCertificate] : [config, clientTls];
}
