import type { EngineContract } from "./engine";
import { paths } from "./paths";
import type { ClusterSpec } from "./spec";

export const etcdContract: EngineContract = { name: "etcd", volumePath: "/var/lib/etcd", metricsPort: 9782 };

export const etcdPorts = { client: 2379, peer: 2380, metrics: 2381 } as const;

export const etcdPaths = { config: `${paths.run}/etcd.json` } as const;

/** The Job commands for a cluster whose members an etcd operator runs. */
export type EtcdJobCommand = "certify" | "await-operator";

export interface EtcdPermission {
    prefix: string;
    write: boolean;
}

export interface EtcdAccess {
    roles: Record<string, EtcdPermission[]>;
    /** Each user's roles. A user is the common name of a client certificate. */
    users: Record<string, string[]>;
}

export interface EtcdSpec extends ClusterSpec {
    engine: "etcd";
    clientTls: boolean;
    /** Entries of etcd's configuration file. */
    config: Record<string, string | number | boolean | string[]>;
    /** Absent when authentication is off. */
    access?: EtcdAccess;
}
