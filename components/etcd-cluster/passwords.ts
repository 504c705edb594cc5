import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { etcdUsers, passwordKeys } from "../../agent/contract/etcd";
import { userSecretName } from "../features/tls/secrets";
import { childPath } from "../lib/validation/rules";
import type { ChildScope } from "../model/scope";
import { checkedPassword, createPasswordsSecret, generatePassword } from "../workload/passwords";
import type { EtcdArgs } from "./args";
import { hasPassword, isAuthOn, passwordUsers, turnsCertificatesOff } from "./auth";
import { passwordRule } from "./auth-rules";

export interface Passwords {
    /** Those of the declared users. */
    users: Record<string, pulumi.Output<string>>;
    secret: k8s.core.v1.Secret;
}

/**
 * The arguments that may reach the StatefulSet. A password there would be readable, or make the whole of it secret, so
 * a given one shows as a generated one.
 */
export function withoutPasswords<Args extends EtcdArgs>(args: Args): Args {
    const users = Object.entries(args.auth?.users ?? {}).map(
        ([name, user]) => [name, { ...user, password: undefined, generatePassword: hasPassword(user) }] as const,
    );
    return {
        ...args,
        auth: args.auth && { ...args.auth, users: Object.fromEntries(users) },
        triggers: args.triggers && { ...args.triggers, rotatePasswords: undefined },
    };
}

/** Undefined if no user has a password. */
export function createPasswords(scope: ChildScope, args: EtcdArgs, tlsByDefault: boolean): Passwords | undefined {
    const declared = new Map(Object.entries(args.auth?.users ?? {}));
    const rotations = new Map(Object.entries(args.triggers?.rotatePasswords ?? {}));
    const passwordOf = (name: string): pulumi.Output<string> => {
        const [given, path] = [declared.get(name)?.password, `${childPath("auth.users", name)}.password`];
        return given === undefined
            ? generatePassword(scope, userSecretName(scope.prefix, name), rotations.get(name))
            : checkedPassword(`EtcdCluster "${scope.prefix}"`, given, path, passwordRule);
    };
    const all = passwordUsers(args, tlsByDefault).map((name) => [name, passwordOf(name)] as const);
    if (all.length === 0) return undefined;

    const { [etcdUsers.agent]: agent, ...others } = Object.fromEntries(all);
    const secret = createPasswordsSecret(scope, {
        [passwordKeys.users]: pulumi.jsonStringify(others),
        ...(agent && { [passwordKeys.agent]: agent }),
    });
    return { users: Object.fromEntries(all.filter(([name]) => declared.has(name))), secret };
}

export function warnOfOpenAccess(component: pulumi.Resource, args: EtcdArgs, tlsByDefault: boolean): void {
    const argument = turnsCertificatesOff(args, tlsByDefault);
    if (argument === "tls.enabled" && isAuthOn(args.auth)) {
        void pulumi.log.warn(
            "tls.enabled is false, so passwords cross the network unencrypted. For TLS with no client certificates, set tls.requireClientCertificate to false instead.",
            component,
        );
    } else if (argument === "tls.requireClientCertificate" && !isAuthOn(args.auth)) {
        void pulumi.log.warn(
            "tls.requireClientCertificate is false and auth is off, so whoever can reach etcd can read and write every key. Declare auth.users with passwords.",
            component,
        );
    }
}
