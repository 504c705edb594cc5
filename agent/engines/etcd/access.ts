// etcd's users and roles. Those made by hand are left alone: Quorate's users hold a role that marks them.
import { type EtcdAccess, type EtcdPermission, etcdUsers } from "../../contract/etcd";
import { authenticate } from "./login";
import { type EtcdClient, type Permission, permissionKinds } from "./port";

const rolePrefix = "quorate:";
/** A role with no permissions, held by each user that Quorate made. */
const markRole = "quorate-user";
/** Another, held by each user that Quorate gave a password, since etcd does not tell who has one. */
const passwordRole = "quorate-password";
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

const isDeclared = (role: string): boolean => role === root || role === passwordRole || role.startsWith(rolePrefix);

/** etcd hashes the password while the request waits. */
const hashingMs = 20_000;

/** Whether the user has the wanted login now. etcd fixes for a user's life whether it can have a password. */
async function syncLogin(etcd: EtcdClient, name: string, held: string[], password?: string): Promise<boolean> {
    if (password === undefined) return !held.includes(passwordRole);
    // Setting even the same password would end the user's tokens.
    if (await authenticate(etcd, name, password)) return true;
    // The agent's user may have been added by hand, and the agent could not go on without it.
    if (!held.includes(passwordRole) && name !== etcdUsers.agent) return false;
    await etcd.call("Auth/UserChangePassword", { name, password }, hashingMs);
    return true;
}

async function syncUser(
    etcd: EtcdClient,
    name: string,
    present: string[] | undefined,
    declared: string[],
    password?: string,
): Promise<void> {
    const stays = present !== undefined && (await syncLogin(etcd, name, present, password));
    if (present && !stays) await etcd.call("Auth/UserDelete", { name });
    if (!stays) await etcd.call("Auth/UserAdd", { name, password, options: { noPassword: !password } }, hashingMs);
    const held = stays ? present : [];
    const byHand = present?.filter((role) => !isDeclared(role)) ?? [];
    const wanted = new Set([markRole, ...(password ? [passwordRole] : []), ...declared, ...byHand]);
    for (const role of wanted) if (!held.includes(role)) await etcd.call("Auth/UserGrantRole", { name, role });
    for (const role of held) if (!wanted.has(role)) await etcd.call("Auth/UserRevokeRole", { name, role });
}

/** Leaves no password of Quorate's with every permission, and no mark by which a later `auth enable` would be undone. */
async function disable(etcd: EtcdClient, users: Map<string, string[]>): Promise<void> {
    await etcd.call("Auth/AuthDisable", {});
    for (const name of Object.values(etcdUsers)) if (users.has(name)) await etcd.call("Auth/UserDelete", { name });
    await etcd.call("Auth/UserRevokeRole", { name: root, role: markRole });
}

/** `passwords` are by user. A user with none logs in by certificate. */
export async function syncAccess(
    etcd: EtcdClient,
    access: EtcdAccess | undefined,
    passwords: Map<string, string>,
): Promise<void> {
    const { enabled } = await etcd.call("Auth/AuthStatus", {});
    if (!access && !enabled) return;
    const users = new Map<string, string[]>();
    for (const name of (await etcd.call("Auth/UserList", {})).names) {
        users.set(name, (await etcd.call("Auth/UserGet", { name })).names);
    }
    if (!access) {
        if (users.get(root)?.includes(markRole)) await disable(etcd, users);
        return;
    }

    const stored = (role: string): string => (role === root ? role : rolePrefix + role);
    const existing = (await etcd.call("Auth/RoleList", {})).names;
    const wantedRoles = [
        root,
        markRole,
        ...(passwords.size > 0 ? [passwordRole] : []),
        ...Object.keys(access.roles).map(stored),
    ];
    for (const name of wantedRoles) if (!existing.includes(name)) await etcd.call("Auth/RoleAdd", { name });
    for (const [role, permissions] of Object.entries(access.roles))
        await syncRole(etcd, stored(role), permissions.map(permissionFor));

    const wantedUsers = new Map([[root, [root]], ...Object.entries(access.users)]);
    for (const [name, roles] of wantedUsers)
        await syncUser(etcd, name, users.get(name), roles.map(stored), passwords.get(name));
    for (const [name, roles] of users) {
        if (roles.includes(markRole) && !wantedUsers.has(name)) await etcd.call("Auth/UserDelete", { name });
    }
    for (const name of existing) {
        if (isDeclared(name) && !wantedRoles.includes(name)) await etcd.call("Auth/RoleDelete", { name });
    }
    if (!enabled) await etcd.call("Auth/AuthEnable", {});
}
