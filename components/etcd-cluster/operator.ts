// An etcd whose members an etcd operator runs. Quorate supplies the resource and its certificates.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { jobBundle } from "../../agent/contract/commands";
import { type EtcdJobCommand, etcdPorts } from "../../agent/contract/etcd";
import { type TlsSpec, tlsVariable } from "../../agent/contract/spec";
import { etcdEngine } from "../engines/etcd";
import { checksum } from "../lib/checksum";
import { gateOn } from "../lib/gate";
import type { ChildScope } from "../model/scope";
import { defaultTimeoutSeconds } from "../model/settings";
import { createAgentConfigMap } from "../pods/agent-code";
import { agentContainer } from "../pods/agent-container";
import { jobPod } from "../pods/agent-pod";
import { createJob, shortName, failurePolicy } from "../pods/job";
import { allow, createServiceAccount, updateAccountName } from "../pods/rbac";
import { createFilledSecrets } from "../workload/secrets";
import type { EtcdArgs } from "./args";
import { operatedType, operatorGroup } from "./backends";
import { etcdCertificates, etcdSecrets } from "./certificates";
import type { RunningEtcd } from "./native";
import { operatorSpec } from "./operator-spec";
import type { EtcdProfile, EtcdSetup, EtcdValues } from "./profile";

function certifyPod(profile: EtcdProfile, values: EtcdValues): k8s.types.input.core.v1.PodTemplateSpec {
    const tls: TlsSpec = { certificates: etcdCertificates(profile, values), triggers: {} };
    const container = agentContainer(
        "certify",
        { cluster: profile.cluster, registry: values.registry },
        ["certify" satisfies EtcdJobCommand],
        [],
        [{ name: tlsVariable, value: JSON.stringify(tls) }],
    );
    return jobPod(profile.cluster, etcdEngine, values, container);
}

/** A certificate is renewed in the last third of its life, so the schedule must fire several times within that. */
function renewalSchedule({ tls }: EtcdValues): string {
    const shortest = Math.min(tls?.lifetimeSeconds ?? Infinity, tls?.clientLifetimeSeconds ?? Infinity);
    return shortest < 86_400 ? "* * * * *" : "17 * * * *";
}

export function deployOperated(
    owner: pulumi.Resource,
    prefix: string,
    args: EtcdArgs,
    { profile, namespace, values, secrets: given = new Map<string, pulumi.Resource>() }: EtcdSetup,
): RunningEtcd {
    const { cluster } = profile;
    const opts = { parent: owner };
    const labels = values.apply((own) => own.labels ?? {});
    const scope: ChildScope = { prefix, cluster, namespace, labels, parent: owner };
    const account = { name: updateAccountName(cluster), namespace };
    const secrets = etcdSecrets(profile, args, [...given.keys()]);
    const rules = values.apply(({ tls }) => [
        ...allow(
            ["get", "patch"],
            "secrets",
            secrets.map(({ name }) => name),
        ),
        ...allow(["get"], "secrets", tls?.caSecretName ? [tls.caSecretName] : []),
        ...allow(["get"], "etcdclusters", [cluster], operatorGroup),
    ]);
    const needs = [
        ...given.values(),
        ...createFilledSecrets(scope, secrets, [account]),
        ...createServiceAccount(`${prefix}-update`, { ...account, labels }, rules, opts),
        createAgentConfigMap(scope, jobBundle(etcdEngine.name)),
    ];
    const timeoutSeconds = values.apply((own) => own.timeoutSeconds ?? defaultTimeoutSeconds(own.replicas));

    const template = values.apply((own) => certifyPod(profile, own));
    const certified = createJob(scope, "certify", template, timeoutSeconds, needs);
    new k8s.batch.v1.CronJob(
        `${prefix}-renew`,
        {
            metadata: { name: shortName(cluster, "renew"), namespace, labels },
            spec: {
                schedule: values.apply(renewalSchedule),
                concurrencyPolicy: "Forbid",
                successfulJobsHistoryLimit: 1,
                jobTemplate: { spec: { ...failurePolicy, template } },
            },
        },
        { ...opts, dependsOn: needs },
    );

    const spec = values.apply((own) => operatorSpec(cluster, own));
    const metadata = {
        name: cluster,
        namespace,
        labels: labels.apply((own) => ({ ...own, ...profile.ownerLabels })),
        // The operator writes its defaults into the spec, and so owns `version` before the program first sets it.
        annotations: { "pulumi.com/patchForce": "true" },
    };
    // The resource comes after the certificates, since the operator fails a cluster for good if it finds none.
    const resource = new k8s.apiextensions.CustomResource(
        `${prefix}-members`,
        { ...operatedType, metadata, spec },
        { ...opts, dependsOn: [certified], protect: args.deletionProtection || undefined },
    );
    // A Job waits for the operator, since Pulumi's own wait could neither count members nor stop at a failure.
    const waiter = pulumi.all([values, spec, timeoutSeconds]).apply(([own, asked, seconds]) => {
        const change = checksum([asked, own.triggers?.retry]);
        return jobPod(
            cluster,
            etcdEngine,
            own,
            agentContainer("update", { cluster, registry: own.registry }, [
                "await-operator" satisfies EtcdJobCommand,
                String(seconds),
                change,
            ]),
        );
    });
    const ready = createJob(scope, "update", waiter, timeoutSeconds, [resource]);
    return {
        whenServing: gateOn(resource, ready),
        // The operator names its members at random, and its headless Service resolves to all of them.
        memberAddresses: namespace.apply((name) => [`${cluster}.${name}.svc:${etcdPorts.client}`]),
    };
}
