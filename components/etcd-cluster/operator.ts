// An etcd whose members an etcd operator runs. Quorate supplies the resource and its certificates.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type CertificateOrder, orderVariable, ports } from "../../agent/description";
import { agentConfigMapName, agentContainer, createAgentConfigMap } from "../cluster/agent";
import { defaultReplicas, defaultTimeoutSeconds, type Home } from "../cluster/blueprint";
import { tlsSecretName } from "../cluster/certificates";
import { checksum } from "../cluster/checksum";
import { gateOn } from "../cluster/gate";
import { createJob, cronJobName, failurePolicy, jobPod } from "../cluster/job";
import { allow, createAccount, updateAccountName } from "../cluster/rights";
import { createFilledSecrets } from "../cluster/secrets";
import type { EtcdArgs } from "./args";
import { etcdCertificates, etcdSecrets } from "./certificates";
import type { RunningEtcd } from "./native";
import { imageParts } from "./operator-rules";
import type { EtcdParent, EtcdProfile, EtcdValues } from "./profile";
import { etcdDefaults } from "./rules";

const group = "etcd.database.coreos.com";

function podPolicy(values: EtcdValues): object {
    const { storage, scheduling } = values;
    const flags = { "auto-compaction-retention": "1", ...(values.extraFlags as object | undefined) };
    const claim = storage && {
        accessModes: ["ReadWriteOnce"],
        storageClassName: storage.className,
        resources: { requests: { storage: storage.size ?? etcdDefaults.size } },
    };
    return {
        labels: values.labels,
        annotations: values.annotations,
        nodeSelector: scheduling?.nodeSelector,
        tolerations: scheduling?.tolerations,
        affinity: scheduling?.affinity,
        antiAffinity: scheduling?.requireSeparateNodes,
        resources: values.resources,
        persistentVolumeClaimSpec: claim,
        etcdEnv: Object.entries(flags).map(([flag, value]) => ({
            name: `ETCD_${flag.toUpperCase().replaceAll("-", "_")}`,
            value: String(value),
        })),
    };
}

function specOf(cluster: string, values: EtcdValues): object {
    const secret = (use: string): string | undefined =>
        use === "peer" || values.tls?.enabled !== false ? tlsSecretName(cluster, use) : undefined;
    const member = { peerSecret: secret("peer"), serverSecret: secret("server") };
    return {
        size: values.replicas ?? defaultReplicas,
        version: values.version && (etcdDefaults.releases[values.version] ?? values.version),
        ...imageParts(values.image),
        TLS: { static: { member, operatorSecret: secret("client") } },
        pod: podPolicy(values),
    };
}

function certifyPod(profile: EtcdProfile, values: EtcdValues): k8s.types.input.core.v1.PodTemplateSpec {
    const order: CertificateOrder = { certificates: etcdCertificates(profile, values), triggers: {} };
    const container = agentContainer(
        "certify",
        { cluster: profile.cluster, registry: values.registry },
        ["certify"],
        [],
        [{ name: orderVariable, value: JSON.stringify(order) }],
    );
    return jobPod(profile.cluster, "etcd", values, container);
}

/** Runs several times within the last third of the shortest life, in which a certificate is renewed. */
function renewalSchedule({ tls }: EtcdValues): string {
    const shortest = Math.min(tls?.lifetimeSeconds ?? Infinity, tls?.clientLifetimeSeconds ?? Infinity);
    return shortest < 86_400 ? "* * * * *" : "17 * * * *";
}

export function deployOperated(
    owner: pulumi.Resource,
    prefix: string,
    args: EtcdArgs,
    { profile, namespace, values, secrets: given = new Map<string, pulumi.Resource>() }: EtcdParent,
): RunningEtcd {
    const { cluster } = profile;
    const opts = { parent: owner };
    const labels = values.apply((own) => own.labels ?? {});
    const home: Home = { prefix, cluster, namespace, labels, parent: owner };
    const account = { name: updateAccountName(cluster), namespace };
    const secrets = etcdSecrets(profile, args, [...given.keys()]);
    const rules = values.apply(({ tls }) => [
        ...allow(
            ["get", "patch"],
            "secrets",
            secrets.map(({ name }) => name),
        ),
        ...allow(["get"], "secrets", tls?.caSecretName ? [tls.caSecretName] : []),
        ...allow(["get"], "etcdclusters", [cluster], group),
    ]);
    const needs = [
        ...given.values(),
        ...createFilledSecrets(home, secrets, [account]),
        ...createAccount(`${prefix}-update`, { ...account, labels }, rules, opts),
        createAgentConfigMap(`${prefix}-agent`, "etcd", { name: agentConfigMapName(cluster), namespace, labels }, opts),
    ];
    const timeoutSeconds = values.apply((own) => own.timeoutSeconds ?? defaultTimeoutSeconds(own.replicas));

    const template = values.apply((own) => certifyPod(profile, own));
    const certified = createJob(home, "certify", template, timeoutSeconds, needs);
    new k8s.batch.v1.CronJob(
        `${prefix}-renew`,
        {
            metadata: { name: cronJobName(cluster, "renew"), namespace, labels },
            spec: {
                schedule: values.apply(renewalSchedule),
                concurrencyPolicy: "Forbid",
                successfulJobsHistoryLimit: 1,
                jobTemplate: { spec: { ...failurePolicy, template } },
            },
        },
        { ...opts, dependsOn: needs },
    );

    const spec = values.apply((own) => specOf(cluster, own));
    const metadata = {
        name: cluster,
        namespace,
        labels: labels.apply((own) => ({ ...own, ...profile.ownerLabels })),
        // The operator writes its defaults into the spec, and so owns `version` before the program first sets it.
        annotations: { "pulumi.com/patchForce": "true" },
    };
    // After the certificates, since the operator fails a cluster for good if it finds none.
    const resource = new k8s.apiextensions.CustomResource(
        `${prefix}-members`,
        { apiVersion: `${group}/v1beta2`, kind: "EtcdCluster", metadata, spec },
        { ...opts, dependsOn: [certified], protect: args.deletionProtection || undefined },
    );
    // A Job and not Pulumi's own wait, which could neither count members nor stop at a failure.
    const waiter = pulumi.all([values, spec, timeoutSeconds]).apply(([own, asked, seconds]) => {
        const change = checksum([asked, own.triggers?.retry]);
        return jobPod(
            cluster,
            "etcd",
            own,
            agentContainer("update", { cluster, registry: own.registry }, ["await-operator", String(seconds), change]),
        );
    });
    const ready = createJob(home, "update", waiter, timeoutSeconds, [resource]);
    return {
        whenServing: gateOn(resource, ready),
        job: ready,
        // The operator names its members at random, and its headless Service resolves to all of them.
        memberAddresses: namespace.apply((name) => [`${cluster}.${name}.svc:${ports.etcdClient}`]),
    };
}
