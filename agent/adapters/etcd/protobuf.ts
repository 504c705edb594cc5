// The protobuf messages of the calls that the agent makes, with the field numbers of etcd's rpc.proto and auth.proto.
// Generating them would mean keeping those files and their imports here, which is several times as much.
import { Root } from "protobufjs/light";
import type { Methods } from "../../engines/etcd/port";

/** Field numbers and types by message. A type that ends in [] is repeated. */
const messages = {
    Nothing: {},
    Id: { id: [1, "uint64"] },
    Name: { name: [1, "string"] },
    Names: { names: [2, "string[]"] },
    Header: { clusterId: [1, "uint64"], memberId: [2, "uint64"], revision: [3, "int64"] },
    Member: {
        id: [1, "uint64"],
        name: [2, "string"],
        peerUrls: [3, "string[]"],
        clientUrls: [4, "string[]"],
        isLearner: [5, "bool"],
    },
    ListMembers: { linearizable: [1, "bool"] },
    Members: { members: [2, "Member[]"] },
    AddMember: { peerUrls: [1, "string[]"], isLearner: [2, "bool"] },
    UpdateMember: { id: [1, "uint64"], peerUrls: [2, "string[]"] },
    AddedMember: { members: [3, "Member[]"] },
    Status: {
        header: [1, "Header"],
        version: [2, "string"],
        dbSize: [3, "int64"],
        leader: [4, "uint64"],
        errors: [8, "string[]"],
        dbSizeInUse: [9, "int64"],
        isLearner: [10, "bool"],
    },
    Alarm: { memberId: [1, "uint64"], kind: [2, "int32"] },
    ChangeAlarm: { action: [1, "int32"], memberId: [2, "uint64"], kind: [3, "int32"] },
    Alarms: { alarms: [2, "Alarm[]"] },
    AtRevision: { revision: [1, "int64"] },
    Hash: { hash: [2, "uint32"], compactRevision: [3, "int64"] },
    Chunk: { blob: [3, "bytes"] },
    Put: { key: [1, "bytes"], value: [2, "bytes"], lease: [3, "uint64"] },
    GrantLease: { seconds: [1, "int64"] },
    Lease: { id: [2, "uint64"], seconds: [3, "int64"] },
    AuthStatus: { enabled: [2, "bool"] },
    UserOptions: { noPassword: [1, "bool"] },
    Login: { name: [1, "string"], password: [2, "string"] },
    Token: { token: [2, "string"] },
    AddUser: { name: [1, "string"], password: [2, "string"], options: [3, "UserOptions"] },
    UserRole: { name: [1, "string"], role: [2, "string"] },
    Permission: { kind: [1, "int32"], key: [2, "bytes"], rangeEnd: [3, "bytes"] },
    Permissions: { permissions: [2, "Permission[]"] },
    GrantPermission: { name: [1, "string"], permission: [2, "Permission"] },
    RevokePermission: { name: [1, "string"], key: [2, "bytes"], rangeEnd: [3, "bytes"] },
} satisfies Record<string, Record<string, [number, string]>>;

type MessageName = keyof typeof messages;

export const methodMessages: Record<keyof Methods, [MessageName, MessageName]> = {
    "Cluster/MemberList": ["ListMembers", "Members"],
    "Cluster/MemberAdd": ["AddMember", "AddedMember"],
    "Cluster/MemberRemove": ["Id", "Nothing"],
    "Cluster/MemberUpdate": ["UpdateMember", "Nothing"],
    "Cluster/MemberPromote": ["Id", "Nothing"],
    "Maintenance/Status": ["Nothing", "Status"],
    "Maintenance/Alarm": ["ChangeAlarm", "Alarms"],
    "Maintenance/Defragment": ["Nothing", "Nothing"],
    "Maintenance/HashKV": ["AtRevision", "Hash"],
    "Maintenance/MoveLeader": ["Id", "Nothing"],
    "Maintenance/Snapshot": ["Nothing", "Chunk"],
    "KV/Put": ["Put", "Nothing"],
    "Lease/LeaseGrant": ["GrantLease", "Lease"],
    "Lease/LeaseKeepAlive": ["Id", "Lease"],
    "Lease/LeaseRevoke": ["Id", "Nothing"],
    "Auth/AuthStatus": ["Nothing", "AuthStatus"],
    "Auth/AuthEnable": ["Nothing", "Nothing"],
    "Auth/AuthDisable": ["Nothing", "Nothing"],
    "Auth/Authenticate": ["Login", "Token"],
    "Auth/UserList": ["Nothing", "Names"],
    "Auth/UserGet": ["Name", "Names"],
    "Auth/UserAdd": ["AddUser", "Nothing"],
    "Auth/UserChangePassword": ["Login", "Nothing"],
    "Auth/UserDelete": ["Name", "Nothing"],
    "Auth/UserGrantRole": ["UserRole", "Nothing"],
    "Auth/UserRevokeRole": ["UserRole", "Nothing"],
    "Auth/RoleList": ["Nothing", "Names"],
    "Auth/RoleGet": ["Name", "Permissions"],
    "Auth/RoleAdd": ["Name", "Nothing"],
    "Auth/RoleDelete": ["Name", "Nothing"],
    "Auth/RoleGrantPermission": ["GrantPermission", "Nothing"],
    "Auth/RoleRevokePermission": ["RevokePermission", "Nothing"],
};

function fieldsOf(
    message: Record<string, [number, string]>,
): Record<string, { id: number; type: string; rule?: string }> {
    const fields = Object.entries(message).map(([name, [id, type]]) => {
        const field = type.endsWith("[]") ? { id, type: type.slice(0, -2), rule: "repeated" } : { id, type };
        return [name, field] as const;
    });
    return Object.fromEntries(fields);
}

export const schema = Root.fromJSON({
    nested: Object.fromEntries(
        Object.entries(messages).map(([name, message]) => [name, { fields: fieldsOf(message) }]),
    ),
});
