// The port to etcd: the part of its gRPC API that the agent uses. The JSON gateway will not do. With authentication on
// it always wants a password, while gRPC can take the user from the certificate.
import type { ConnectionOptions } from "node:tls";

export interface Member {
    id: string;
    name: string;
    peerUrls: string[];
    clientUrls: string[];
    isLearner: boolean;
}

export interface Status {
    header: { clusterId: string; memberId: string; revision: string };
    version: string;
    dbSize: string;
    leader: string;
    errors: string[];
    dbSizeInUse: string;
    isLearner: boolean;
}

export const alarmKinds = { noSpace: 1, corrupt: 2 } as const;
export const alarmActions = { list: 0, raise: 1, clear: 2 } as const;
export const permissionKinds = { read: 0, readWrite: 2 } as const;

export interface Alarm {
    memberId: string;
    kind: number;
}

export interface Permission {
    kind: number;
    key: Buffer;
    rangeEnd: Buffer;
}

type Nothing = Record<string, never>;

/** Each method's request and reply. 64-bit numbers are decimal strings. */
export interface Methods {
    "Cluster/MemberList": [{ linearizable: boolean }, { members: Member[] }];
    "Cluster/MemberAdd": [{ peerUrls: string[]; isLearner: boolean }, { members: Member[] }];
    "Cluster/MemberRemove": [{ id: string }, Nothing];
    "Cluster/MemberUpdate": [{ id: string; peerUrls: string[] }, Nothing];
    "Cluster/MemberPromote": [{ id: string }, Nothing];
    "Maintenance/Status": [Nothing, Status];
    "Maintenance/Alarm": [{ action: number } & Partial<Alarm>, { alarms: Alarm[] }];
    "Maintenance/Defragment": [Nothing, Nothing];
    "Maintenance/HashKV": [{ revision: string }, { hash: number; compactRevision: string }];
    "Maintenance/MoveLeader": [{ id: string }, Nothing];
    "Maintenance/Snapshot": [Nothing, { blob: Buffer }];
    "KV/Put": [{ key: Buffer; value: Buffer; lease?: string }, Nothing];
    "Lease/LeaseGrant": [{ seconds: number }, { id: string; seconds: string }];
    "Lease/LeaseKeepAlive": [{ id: string }, { id: string; seconds: string }];
    "Lease/LeaseRevoke": [{ id: string }, Nothing];
    "Auth/AuthStatus": [Nothing, { enabled: boolean }];
    "Auth/AuthEnable": [Nothing, Nothing];
    "Auth/AuthDisable": [Nothing, Nothing];
    "Auth/Authenticate": [{ name: string; password: string }, { token: string }];
    "Auth/UserList": [Nothing, { names: string[] }];
    "Auth/UserGet": [{ name: string }, { names: string[] }];
    "Auth/UserAdd": [{ name: string; password?: string; options: { noPassword: boolean } }, Nothing];
    "Auth/UserChangePassword": [{ name: string; password: string }, Nothing];
    "Auth/UserDelete": [{ name: string }, Nothing];
    "Auth/UserGrantRole": [{ name: string; role: string }, Nothing];
    "Auth/UserRevokeRole": [{ name: string; role: string }, Nothing];
    "Auth/RoleList": [Nothing, { names: string[] }];
    "Auth/RoleGet": [{ name: string }, { permissions: Permission[] }];
    "Auth/RoleAdd": [{ name: string }, Nothing];
    "Auth/RoleDelete": [{ name: string }, Nothing];
    "Auth/RoleGrantPermission": [{ name: string; permission: Permission }, Nothing];
    "Auth/RoleRevokePermission": [{ name: string; key: Buffer; rangeEnd: Buffer }, Nothing];
}

export interface EtcdClient {
    /** The default timeout is 5 s. */
    call<M extends keyof Methods>(method: M, request: Methods[M][0], timeoutMs?: number): Promise<Methods[M][1]>;
    /** The file that `etcdctl snapshot save` would write. */
    snapshot(): AsyncIterable<Buffer>;
    /** Makes etcd count its free pages again, which it does not while it refuses writes. */
    recountSpace(): Promise<void>;
    close(): void;
}

export type EtcdTls = Pick<ConnectionOptions, "cert" | "key" | "ca" | "servername" | "rejectUnauthorized">;

/**
 * A client connects at its first call. It asks for `tls` at each new connection, so a renewed certificate is used, and
 * for the `token` of a login at each call.
 */
export type ConnectEtcd = (url: string, tls: () => EtcdTls | undefined, token?: () => string | undefined) => EtcdClient;
