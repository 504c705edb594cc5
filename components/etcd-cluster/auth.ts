// Who logs in how. All of it follows from plain arguments, and so is known in any preview.
import { etcdUsers } from "../../agent/contract/etcd";
import type { EtcdAuthArgs, EtcdTlsArgs, EtcdUserArgs } from "./args";

export interface LoginArgs {
    tls?: Pick<EtcdTlsArgs, "enabled" | "requireClientCertificate">;
    auth?: EtcdAuthArgs;
}

export function isAuthOn(auth: EtcdAuthArgs = {}): boolean {
    return auth.enabled ?? Object.keys({ ...auth.roles, ...auth.users }).length > 0;
}

/** The argument whose value of false keeps etcd from looking at clients' certificates, if there is one. */
export function turnsCertificatesOff({ tls }: LoginArgs, tlsByDefault: boolean): string | undefined {
    if (!(tls?.enabled ?? tlsByDefault)) return "tls.enabled";
    return tls?.requireClientCertificate === false ? "tls.requireClientCertificate" : undefined;
}

export const hasPassword = ({ password, generatePassword }: EtcdUserArgs): boolean =>
    password !== undefined || generatePassword === true;

/** The agent and the client Secret have passwords only where their certificates are of no use. */
export function ownPasswordUsers(args: LoginArgs, tlsByDefault: boolean): string[] {
    return isAuthOn(args.auth) && turnsCertificatesOff(args, tlsByDefault) ? Object.values(etcdUsers) : [];
}

export function passwordUsers(args: LoginArgs, tlsByDefault: boolean): string[] {
    const declared = Object.entries(args.auth?.users ?? {}).filter(([, user]) => hasPassword(user));
    return [...declared.map(([name]) => name), ...ownPasswordUsers(args, tlsByDefault)];
}
