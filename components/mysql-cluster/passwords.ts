import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type MysqlPasswords, passwordsKey } from "../../agent/contract/mysql";
import { userSecretName } from "../features/tls/secrets";
import { childPath } from "../lib/validation/rules";
import type { ChildScope } from "../model/scope";
import { checkedPassword, createPasswordsSecret, generatePassword } from "../workload/passwords";
import type { MysqlClusterArgs } from "./args";
import { passwordRule } from "./rules";

export interface Passwords {
    /** Absent when it is in the user's own Secret. */
    root?: pulumi.Output<string>;
    users: Record<string, pulumi.Output<string>>;
    secret: k8s.core.v1.Secret;
}

/** The arguments that may reach the StatefulSet. A password there would be readable, or make the whole of it secret. */
export function withoutPasswords(args: MysqlClusterArgs): MysqlClusterArgs {
    const users = Object.entries(args.users ?? {}).map(
        ([name, user]) => [name, { ...user, password: undefined }] as const,
    );
    return {
        ...args,
        rootPassword: undefined,
        users: Object.fromEntries(users),
        triggers: { ...args.triggers, rotatePasswords: undefined },
    };
}

export function createPasswords(scope: ChildScope, args: MysqlClusterArgs): Passwords {
    const { prefix } = scope;
    const passwordOf = (
        account: string,
        child: string,
        given: pulumi.Input<string> | undefined,
        path: string,
    ): pulumi.Output<string> => {
        const rotation = new Map(Object.entries(args.triggers?.rotatePasswords ?? {})).get(account);
        return given === undefined
            ? generatePassword(scope, child, rotation)
            : checkedPassword(`MysqlCluster "${prefix}"`, given, path, passwordRule);
    };

    const root =
        args.secretName === undefined
            ? passwordOf("root", `${prefix}-root`, args.rootPassword, "rootPassword")
            : undefined;
    const users = Object.fromEntries(
        Object.entries(args.users ?? {}).map(([name, { password }]) => [
            name,
            passwordOf(name, userSecretName(prefix, name), password, `${childPath("users", name)}.password`),
        ]),
    );
    const content = pulumi
        .all([root, generatePassword(scope, `${prefix}-replication`), pulumi.all(users)])
        .apply(([root, replication, users]) => JSON.stringify({ root, replication, users } satisfies MysqlPasswords));
    const secret = createPasswordsSecret(scope, { [passwordsKey]: content });
    return { root, users, secret };
}

/** Reads the user's Secret only after the update, since the same program may be what creates it. */
export function readRootPassword(
    { prefix, namespace, parent }: ChildScope,
    secretName: pulumi.Input<string>,
    job: pulumi.CustomResource,
): pulumi.Output<string> {
    const id = pulumi.all([namespace, secretName, job.id]).apply(([ns, name]) => `${ns}/${name}`);
    const supplied = k8s.core.v1.Secret.get(`${prefix}-supplied`, id, { parent });
    return pulumi.secret(supplied.data.apply((data) => Buffer.from(data?.ROOT_PASSWORD ?? "", "base64").toString()));
}
