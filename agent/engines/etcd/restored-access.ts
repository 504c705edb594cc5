// A snapshot carries the users and passwords of the cluster that it was taken from. Members that take no certificates
// would not let the agent in, so a scratch server that does take them gives the restored data the spec's users first.
import { join } from "node:path";
import type { BackupContext } from "../../backup/engine-backup";
import { storedCredentials } from "../../backup/members";
import { type EtcdSpec, requiresCertificate } from "../../contract/etcd";
import { TerminalError } from "../../core/errors";
import { syncAccess } from "./access";
import { readPasswords } from "./passwords";
import type { ConnectEtcd } from "./port";
import { clientUrl } from "./remote";
import { withScratchServer } from "./scratch-server";

export async function syncRestoredAccess(
    work: BackupContext<EtcdSpec>,
    connect: ConnectEtcd,
    directory: string,
): Promise<void> {
    const { context, spec, scratch } = work;
    if (requiresCertificate(spec)) return;
    const passwords = spec.access ? await readPasswords(context, spec) : new Map<string, string>();
    const own = await storedCredentials(context, spec.certificates.agent);
    const [identity, authorities] = [join(scratch.directory, "agent.pem"), join(scratch.directory, "authorities.pem")];
    const url = clientUrl("https", "127.0.0.1");
    const flags = [
        ...[`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`, "--client-cert-auth"],
        ...[`--cert-file=${identity}`, `--key-file=${identity}`, `--trusted-ca-file=${authorities}`],
    ];
    // Only the scratch server can answer on the pod's loopback.
    const etcd = connect(url, () => ({ ...own, rejectUnauthorized: false }));
    try {
        context.disk.replace(identity, own.cert + own.key);
        context.disk.replace(authorities, own.ca);
        await withScratchServer(work, directory, flags, async () => {
            await syncAccess(etcd, spec.access, passwords);
            if (spec.access || !(await etcd.call("Auth/AuthStatus", {})).enabled) return;
            throw new TerminalError(
                "The snapshot has authentication on, and with no client certificates the agent needs a password. Set auth.enabled to true, which keeps the snapshot's own users.",
            );
        });
    } finally {
        etcd.close();
        context.disk.remove(identity);
    }
}
