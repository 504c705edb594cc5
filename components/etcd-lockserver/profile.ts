// The names, labels and flags that the Vitess operator gives a lockserver.
import type * as pulumi from "@pulumi/pulumi";
import { memberName } from "../../agent/contract/names";
import { type EtcdProfile, type MemberValues, standardCertificateKeys } from "../etcd-cluster/profile";
import type { Labels } from "../model/kubernetes";
import type { PodAdditions } from "../model/workload";
import type { EtcdLockserverArgs } from "./args";
import { labelKeys } from "./rules";

type Values = pulumi.Unwrap<EtcdLockserverArgs>;

export function lockserverProfile(cluster: string, args: EtcdLockserverArgs): EtcdProfile {
    const base = { [labelKeys.lockserver]: cluster };
    const owner: Labels = args.vitessCluster === undefined ? {} : { [labelKeys.cluster]: args.vitessCluster };
    return {
        cluster,
        firstOrdinal: args.localMemberIndex ?? 1,
        selector: base,
        podLabels: { ...base, [labelKeys.component]: "etcd", ...owner },
        memberLabels: { ordinal: labelKeys.index },
        clientService: `${cluster}-client`,
        headlessService: `${cluster}-peer`,
        awaitClientService: args.createClientService !== false,
        tlsByDefault: false,
        flags: {
            "auto-compaction-mode": "revision",
            "auto-compaction-retention": "1000",
            "max-request-bytes": 8 * 2 ** 20,
        },
        keys: standardCertificateKeys,
        budget:
            args.createPDB === false
                ? undefined
                : { name: `etcd-lockserver-${cluster}`, labels: base, majorityOfThree: true },
    };
}

export function etcdValues(cluster: string, values: Values): MemberValues {
    const additions = {
        zone: values.zone,
        env: values.extraEnv,
        volumes: values.extraVolumes,
        volumeMounts: values.extraVolumeMounts,
        initContainers: values.initContainers,
        sidecars: values.sidecarContainers,
    } as PodAdditions;
    // The cluster label is one of the profile's, and goes only on the objects that upstream puts it on.
    const labels = Object.fromEntries(Object.entries(values.labels ?? {}).filter(([key]) => key !== labelKeys.cluster));
    const urls = values.advertisePeerURLs;
    if (!urls) return { ...values, labels, additions };
    return {
        ...values,
        labels,
        additions,
        replicas: 1,
        spread: Object.fromEntries(urls.map((url, index) => [memberName(cluster, index + 1), url])),
    };
}
