import type { EtcdSpec } from "../../contract/etcd";
import { TerminalError } from "../../core/errors";
import { type PodContext, specOf } from "../../core/pod-context";
import { installed } from "../../tls/credentials";
import { clientScheme } from "./config";
import { authenticate } from "./login";
import { readPasswords } from "./passwords";
import type { ConnectEtcd, EtcdTls } from "./port";
import { clientUrl } from "./remote";

/** How a user with a password reaches this pod's etcd. `logIn` gives a token, and has been seen to work. */
export async function userLogin(
    context: PodContext,
    connect: ConnectEtcd,
    user: string,
): Promise<{ url: string; tls: EtcdTls; logIn: () => Promise<string> }> {
    const spec = specOf<EtcdSpec>(await context.statefulSet());
    const password = (await readPasswords(context, spec)).get(user);
    if (password === undefined) throw new TerminalError(`The user ${user} has no password.`);
    const url = clientUrl(clientScheme(spec), "localhost");
    // Only the pod's own server can answer on its loopback.
    const tls = { ...installed(context.disk, "agent"), rejectUnauthorized: false };
    const etcd = connect(url, () => tls);
    async function logIn(): Promise<string> {
        const token = await authenticate(etcd, user, password ?? "");
        if (token === undefined) throw new TerminalError(`etcd refuses the password of ${user}.`);
        return token;
    }
    await logIn();
    return { url, tls, logIn };
}
