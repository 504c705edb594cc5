import * as pulumi from "@pulumi/pulumi";
import { etcdPorts } from "../../agent/contract/etcd";
import { tlsSecretName, userSecretName } from "../features/tls/secrets";
import type { EtcdClusterArgs } from "./args";
import { deployNative } from "./native";
import { deployOperated } from "./operator";
import type { EtcdSetup } from "./profile";

export interface EtcdOutputs {
    endpoint: pulumi.Output<string>;
    memberEndpoints: pulumi.Output<string[]>;
    clientSecretName: pulumi.Output<string>;
    userSecretNames: pulumi.Output<Record<string, string>>;
    userPasswords: Record<string, pulumi.Output<string>>;
}

/** Creates an etcd below `owner`, with whichever backend the arguments name. */
export function deployEtcd(owner: pulumi.Resource, name: string, args: EtcdClusterArgs, setup: EtcdSetup): EtcdOutputs {
    const deploy = args.backend === "operator" ? deployOperated : deployNative;
    const { whenServing, memberAddresses, passwords = {} } = deploy(owner, name, args, setup);

    const { cluster, clientService, tlsByDefault } = setup.profile;
    const scheme = (args.tls?.enabled ?? tlsByDefault) ? "https" : "http";
    const users = Object.keys(args.auth?.users ?? {});
    return {
        endpoint: whenServing(
            pulumi.interpolate`${scheme}://${clientService}.${setup.namespace}.svc:${etcdPorts.client}`,
        ),
        memberEndpoints: whenServing(
            memberAddresses.apply((addresses) => addresses.map((address) => `${scheme}://${address}`)),
        ),
        clientSecretName: whenServing(tlsSecretName(cluster, "client")),
        userSecretNames: whenServing(Object.fromEntries(users.map((user) => [user, userSecretName(cluster, user)]))),
        userPasswords: Object.fromEntries(
            Object.entries(passwords).map(([user, password]) => [user, whenServing(password)]),
        ),
    };
}
