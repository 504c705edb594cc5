import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { isIP } from "node:net";
import type { ClusterLayout } from "../../model/layout";
import type { ChildScope } from "../../model/scope";
import type { WorkloadSpec } from "../../model/workload";
import { issuedSecretName } from "./secrets";

function certManagerSpec({ spec, settings }: WorkloadSpec, secretName: string): object {
    const { server, clients } = spec.certificates;
    const wanted = clients.find((client) => client.secretName === secretName) ?? server;
    const addresses = wanted.hosts.filter((host) => isIP(host));
    const subject =
        wanted === server
            ? {
                  dnsNames: wanted.hosts.filter((host) => !isIP(host)),
                  ipAddresses: addresses.length > 0 ? addresses : undefined,
              }
            : { commonName: wanted.commonName };
    return {
        ...subject,
        secretName: issuedSecretName(secretName),
        issuerRef: { kind: "Issuer", group: "cert-manager.io", ...settings.tls?.issuer },
        duration: `${wanted.lifetimeSeconds}s`,
        usages: ["digital signature", wanted === server ? "server auth" : "client auth"],
        privateKey: { algorithm: "ECDSA", size: 256, rotationPolicy: "Always" },
    };
}

/** A Certificate for each Secret that `tls.issuer` supplies. Each is done once cert-manager has issued it. */
export function createCertificates(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
): pulumi.Resource[] {
    const annotations = { "pulumi.com/waitFor": "condition=Ready", "pulumi.com/timeoutSeconds": "300" };
    return layout.secrets
        .filter(({ issuable }) => layout.issuer && issuable)
        .map(
            ({ name }) =>
                new k8s.apiextensions.CustomResource(
                    `${prefix}${name.slice(cluster.length)}`,
                    {
                        apiVersion: "cert-manager.io/v1",
                        kind: "Certificate",
                        metadata: { name, namespace, labels, annotations },
                        spec: workload.apply((resolved) => certManagerSpec(resolved, name)),
                    },
                    { parent, protect: false },
                ),
        );
}
