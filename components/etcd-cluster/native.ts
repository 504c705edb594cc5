// An etcd whose members Quorate runs itself.
import * as pulumi from "@pulumi/pulumi";
import { memberNames, ports } from "../../agent/description";
import { defaultReplicas, optionalParts, type Outline } from "../cluster/blueprint";
import { createBudget } from "../cluster/budget";
import { deployCluster, type Deployed } from "../cluster/deploy";
import type { EtcdArgs } from "./args";
import { etcdBlueprint } from "./blueprint";
import { etcdSecrets } from "./certificates";
import type { EtcdParent } from "./profile";
import { maxMembers } from "./rules";

export interface RunningEtcd extends Deployed {
    /** Each member's host and client port. */
    memberAddresses: pulumi.Output<string[]>;
}

export function deployNative(owner: pulumi.Resource, prefix: string, args: EtcdArgs, parent: EtcdParent): RunningEtcd {
    const { profile, namespace, values, secrets = new Map<string, pulumi.Resource>() } = parent;
    const { cluster, firstOrdinal, headlessService, selector, budget } = profile;
    const outline: Outline = {
        engine: "etcd",
        name: cluster,
        ownName: cluster,
        ...optionalParts(args, "etcd"),
        namespace,
        firstOrdinal,
        maxReplicas: maxMembers,
        headlessService,
        selector,
        secrets: etcdSecrets(profile, args, [...secrets.keys()]),
    };
    const ownBudget =
        budget &&
        createBudget(owner, prefix, outline, {
            name: budget.name,
            labels: values.apply(({ labels }) => ({ ...labels, ...budget.labels })),
            limit: values.apply(({ replicas = defaultReplicas }) =>
                budget.majorityOfThree && replicas === 3 ? { minAvailable: 2 } : { maxUnavailable: 1 },
            ),
        });
    const { whenServing, job } = deployCluster(
        owner,
        prefix,
        outline,
        values.apply((given) => etcdBlueprint(outline, profile, given)),
        {
            beforeMembers: [...secrets.values(), ...(parent.headlessService ? [parent.headlessService] : [])],
            beforeUpdate: [ownBudget, parent.clientService].filter((resource) => resource !== undefined),
        },
    );
    // From the two arguments alone, so that the addresses are known in a preview even while others are not.
    const count = pulumi.output(args.replicas ?? defaultReplicas).apply((given) => Number(given || defaultReplicas));
    const memberAddresses = pulumi
        .all([namespace, count])
        .apply(([home, size]) =>
            memberNames(cluster, firstOrdinal, size).map(
                (member) => `${member}.${headlessService}.${home}.svc:${ports.etcdClient}`,
            ),
        );
    return { whenServing, job, memberAddresses };
}
