// etcd's users and roles. Those made by hand are left alone: Quorate's users hold a role that marks them.
import type { EtcdAccess, EtcdPermission } from "../../contract/etcd";
import { type EtcdClient, type Permission, permissionKinds } from "./port";

const rolePrefix = "quorate:";
/** A role with no permissions, held by each user that Quorate made. */
const markRole = "quorate-user";
const root = "root";

export function permissionFor({ prefix, write }: EtcdPermission): Permission {
    const kind = write ? permissionKinds.readWrite : permissionKinds.read;
    if (prefix === "") return { kind, key: Buffer.of(0), rangeEnd: Buffer.of(0) };
    // UTF-8 never holds the byte 0xff, so the last byte can always be raised.
    const key = Buffer.from(prefix);
    return { kind, key, rangeEnd: Buffer.concat([key.subarray(0, -1), Buffer.of((key.at(-1) ?? 0) + 1)]) };
}

const sameRange = (a: Permission, b: Permission): boolean => a.key.equals(b.key) && a.rangeEnd.equals(b.rangeEnd);

async function syncRole(etcd: EtcdClient, name: string, wanted: Permission[]): Promise<void> {
    const { permissions } = await etcd.call("Auth/RoleGet", { name });
    for (const permission of wanted) {
        if (permissions.some((held) => sameRange(held, permission) && held.kind === permission.kind)) continue;
        await etcd.call("Auth/RoleGrantPermission", { name, permission });
    }
    for (const held of permissions) {
        if (!wanted.some((permission) => sameRange(held, permission)))
            await etcd.call("Auth/RoleRevokePermission", { name, ...held });
    }
}

async function syncUser(etcd: EtcdClient, name: string, held: string[] | undefined, wanted: string[]): Promise<void> {
    if (!held) await etcd.call("Auth/UserAdd", { name, options: { noPassword: true } });
    for (const role of wanted) {
        if (!held?.includes(role)) await etcd.call("Auth/UserGrantRole", { name, role });
    }
    for (const role of held ?? []) {
        if (!wanted.includes(role) && (role === root || role.startsWith(rolePrefix))) {
            await etcd.call("Auth/UserRevokeRole", { name, role });
        }
    }
}

export async function syncAccess(etcd: EtcdClient, access: EtcdAccess | undefined): Promise<void> {
    const { enabled } = await etcd.call("Auth/AuthStatus", {});
    if (!access && !enabled) return;
    const users = new Map<string, string[]>();
    for (const name of (await etcd.call("Auth/UserList", {})).names) {
        users.set(name, (await etcd.call("Auth/UserGet", { name })).names);
    }
    if (!access) {
        if (users.get(root)?.includes(markRole)) await etcd.call("Auth/AuthDisable", {});
        return;
    }

    const stored = (role: string): string => (role === root ? role : rolePrefix + role);
    const existing = (await etcd.call("Auth/RoleList", {})).names;
    const wantedRoles = [root, markRole, ...Object.keys(access.roles).map(stored)];
    for (const name of wantedRoles) if (!existing.includes(name)) await etcd.call("Auth/RoleAdd", { name });
    for (const [role, permissions] of Object.entries(access.roles))
        await syncRole(etcd, stored(role), permissions.map(permissionFor));

    const wantedUsers = new Map([[root, [root]], ...Object.entries(access.users)]);
    for (const [name, roles] of wantedUsers)
        await syncUser(etcd, name, users.get(name), [markRole, ...roles.map(stored)]);
    for (const [name, roles] of users) {
        if (roles.includes(markRole) && !wantedUsers.has(name)) await etcd.call("Auth/UserDelete", { name });
    }
    for (const name of existing) {
        if (name.startsWith(rolePrefix) && !wantedRoles.includes(name)) await etcd.call("Auth/RoleDelete", { name });
    }
    if (!enabled) await etcd.call("Auth/AuthEnable", {});
}
