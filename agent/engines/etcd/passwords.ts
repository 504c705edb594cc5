// Where the agent finds passwords: in the Secret that Pulumi writes, and its own also on the member's volume.
import { join } from "node:path";
import { type EtcdSpec, etcdUsers, passwordKeys } from "../../contract/etcd";
import { passwordsSecretName } from "../../contract/names";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf } from "../../core/errors";
import { contentOf } from "../../core/kubernetes/secrets";
import type { PodContext } from "../../core/pod-context";
import type { AgentPasswords } from "./login";
import { readLogins } from "./take-over/secrets";

type SecretReader = Pick<PodContext, "api" | "cluster">;

/** By user, the agent's included. */
export async function readPasswords({ api, cluster }: SecretReader, spec: EtcdSpec): Promise<Map<string, string>> {
    if (!spec.passwords) return new Map();
    const name = passwordsSecretName(cluster);
    const { [passwordKeys.agent]: agent, [passwordKeys.users]: users = "" } = contentOf(await api.get("secrets", name));
    let passwords: Map<string, string>;
    try {
        passwords = new Map(Object.entries(JSON.parse(users) as Record<string, string>));
    } catch {
        // The parser's own message would quote the text.
        throw new Error(`the Secret ${name} is damaged`);
    }
    if (agent) return passwords.set(etcdUsers.agent, agent);
    if (spec.access?.users[etcdUsers.agent]) throw new Error(`the Secret ${name} lacks the agent's password`);
    return passwords;
}

export function passwordInSecret(context: SecretReader, spec: EtcdSpec): AgentPasswords {
    return {
        async *candidates() {
            const password = (await readPasswords(context, spec)).get(etcdUsers.agent);
            if (password) yield password;
            // The agent gets its user only once the old members are gone.
            if (spec.takeOver) yield* await readLogins(context.api, spec.takeOver);
        },
    };
}

/**
 * etcd's users are part of its data, so the password that last worked is kept beside that. It lets the sidecar in while
 * the API server is away, and while the Secret holds another or none: in a rotation, after a destroy, and when `auth`
 * is removed.
 */
export function memberPasswords(
    cache: Pick<ClusterCache<EtcdSpec>, "context" | "volume" | "spec" | "record">,
): AgentPasswords {
    const { context, volume } = cache;
    const file = join(volume.root, "agent-password");
    // Later logins must not touch a volume that may have stalled.
    let kept = context.disk.read(file);
    return {
        async *candidates() {
            // A second step that was killed may have left the agent's user without its role.
            const { spec, record } = cache;
            if (spec.takeOver && record.takeOver?.phase === "removing")
                yield* await readLogins(context.api, spec.takeOver).catch(() => []);
            if (kept) yield kept;
            for await (const password of passwordInSecret(context, cache.spec).candidates())
                if (password !== kept) yield password;
        },
        accepted(password) {
            if (password === kept) return;
            try {
                context.disk.replace(file, password);
                kept = password;
            } catch (error) {
                context.log(`cannot keep the agent's password on the volume: ${messageOf(error)}`);
            }
        },
    };
}
