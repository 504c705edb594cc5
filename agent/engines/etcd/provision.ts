// Brings etcd's users, and then the logins in their Secrets, in line with the spec.
import { type EtcdSpec, etcdUsers, requiresCertificate } from "../../contract/etcd";
import { isReversible } from "../../contract/take-over";
import { publishSecret } from "../../core/kubernetes/secrets";
import type { PodContext } from "../../core/pod-context";
import { readRecord } from "../../core/record-store";
import { syncAccess } from "./access";
import { needsLogin } from "./login";
import { readPasswords } from "./passwords";
import type { ConnectEtcd, EtcdClient } from "./port";
import { clientUrl, verifiedTls } from "./remote";

export async function provision(context: PodContext, spec: EtcdSpec, etcd: EtcdClient): Promise<void> {
    const passwords = await readPasswords(context, spec);
    await syncAccess(etcd, spec.access, passwords);
    for (const [index, { secretName, commonName, copies }] of spec.certificates.clients.entries()) {
        const username = index === 0 ? etcdUsers.client : commonName;
        const password = passwords.get(username);
        // An empty value removes its key.
        const login = password ? { username, password } : { username: "", password: "" };
        await publishSecret(context.api, secretName, [context.namespace, ...copies], login);
    }
}

async function servesWithoutTls(connect: ConnectEtcd, address: string): Promise<boolean> {
    const etcd = connect(clientUrl("http", address), () => undefined);
    return etcd
        .call("Maintenance/Status", {})
        .then(() => true, needsLogin)
        .finally(() => etcd.close());
}

/**
 * Before members restart and stop asking for certificates, authentication must be as the spec wants it: later, the
 * agent would be locked out, or everybody let in. The update's Job does this itself, since the running sidecars may be
 * of an earlier release. Returns whether it provisioned.
 */
export async function provisionByCertificate(
    context: PodContext,
    spec: EtcdSpec,
    connect: ConnectEtcd,
    addresses: string[],
): Promise<boolean> {
    if (requiresCertificate(spec)) return false;
    const takeOver = spec.takeOver && (await readRecord(context))?.takeOver;
    if (takeOver && isReversible(takeOver)) return false;
    for (const address of addresses) {
        if (await servesWithoutTls(connect, address)) continue;
        const tls = await verifiedTls(context, spec);
        const etcd = connect(clientUrl("https", address), () => tls);
        try {
            await provision(context, spec, etcd);
            return true;
        } catch (error) {
            // This member has stopped taking certificates already.
            if (!needsLogin(error)) throw error;
        } finally {
            etcd.close();
        }
    }
    return false;
}
