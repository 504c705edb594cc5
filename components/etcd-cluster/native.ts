// An etcd whose members Quorate runs itself.
import * as pulumi from "@pulumi/pulumi";
import { etcdPorts } from "../../agent/contract/etcd";
import { memberNames } from "../../agent/contract/names";
import { etcdEngine } from "../engines/etcd";
import { uidOf } from "../lib/children/waiting";
import { type ClusterLayout, optionalParts } from "../model/layout";
import { defaultReplicas } from "../model/settings";
import { createBudget } from "../workload/budget";
import { deployCluster, type Deployed } from "../workload/deploy";
import type { EtcdArgs } from "./args";
import { etcdSecrets } from "./certificates";
import { createPasswords, warnOfOpenAccess } from "./passwords";
import type { EtcdSetup } from "./profile";
import { etcdWorkload } from "./workload";

export interface RunningEtcd extends Pick<Deployed, "whenServing"> {
    /** Each member's host and client port. */
    memberAddresses: pulumi.Output<string[]>;
    /** Those of the declared users. */
    passwords?: Record<string, pulumi.Output<string>>;
}

export function deployNative(owner: pulumi.Resource, prefix: string, args: EtcdArgs, setup: EtcdSetup): RunningEtcd {
    const { profile, namespace, values, secrets = new Map<string, pulumi.Resource>() } = setup;
    const { cluster, firstOrdinal, headlessService, selector, budget } = profile;
    const layout: ClusterLayout = {
        engine: etcdEngine,
        name: cluster,
        backupName: cluster,
        ...optionalParts(args, etcdEngine),
        namespace,
        firstOrdinal,
        headlessService,
        selector,
        secrets: etcdSecrets(profile, args, [...secrets.keys()]),
    };
    const ownBudget =
        budget &&
        createBudget(owner, prefix, layout, {
            name: budget.name,
            labels: values.apply(({ labels }) => ({ ...labels, ...budget.labels })),
            limit: values.apply(({ replicas = defaultReplicas }) =>
                budget.majorityOfThree && replicas === 3 ? { minAvailable: 2 } : { maxUnavailable: 1 },
            ),
        });
    const workload = values.apply((given) => etcdWorkload(layout, profile, given));
    const scope = { prefix, cluster, namespace, labels: workload.labels, parent: owner };
    const passwords = createPasswords(scope, args, profile.tlsByDefault);
    warnOfOpenAccess(owner, args, profile.tlsByDefault);
    const { whenServing } = deployCluster(owner, prefix, layout, workload, {
        beforeMembers: [...secrets.values(), setup.headlessService, passwords?.secret].filter(
            (resource) => resource !== undefined,
        ),
        beforeUpdate: [ownBudget, setup.clientService].filter((resource) => resource !== undefined),
        rerunOn: passwords ? [uidOf(passwords.secret)] : [],
    });
    // The addresses come from `namespace` and `replicas` alone, so that a preview knows them while others are unknown.
    const count = pulumi.output(args.replicas ?? defaultReplicas).apply((given) => Number(given || defaultReplicas));
    const memberAddresses = pulumi
        .all([namespace, count])
        .apply(([ns, size]) =>
            memberNames(cluster, firstOrdinal, size).map(
                (member) => `${member}.${headlessService}.${ns}.svc:${etcdPorts.client}`,
            ),
        );
    return { whenServing, memberAddresses, passwords: passwords?.users };
}
