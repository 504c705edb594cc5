import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { isIP } from "node:net";
import type { Blueprint, Home, Outline } from "./blueprint";
import { issuedSecretName } from "./certificates";

function certificateSpec({ description, settings }: Blueprint, secretName: string): object {
    const { server, clients } = description.certificates;
    const plan = clients.find((client) => client.secretName === secretName) ?? server;
    const addresses = plan.hosts.filter((host) => isIP(host));
    const subject =
        plan === server
            ? {
                  dnsNames: plan.hosts.filter((host) => !isIP(host)),
                  ipAddresses: addresses.length > 0 ? addresses : undefined,
              }
            : { commonName: plan.commonName };
    return {
        ...subject,
        secretName: issuedSecretName(secretName),
        issuerRef: { kind: "Issuer", group: "cert-manager.io", ...settings.tls?.issuer },
        duration: `${plan.lifetimeSeconds}s`,
        usages: ["digital signature", plan === server ? "server auth" : "client auth"],
        privateKey: { algorithm: "ECDSA", size: 256, rotationPolicy: "Always" },
    };
}

/** A Certificate for each Secret that `tls.issuer` supplies. Each is done once cert-manager has issued it. */
export function createCertificates(
    { prefix, cluster, namespace, labels, parent }: Home,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
): pulumi.Resource[] {
    const annotations = { "pulumi.com/waitFor": "condition=Ready", "pulumi.com/timeoutSeconds": "300" };
    return outline.secrets
        .filter(({ issuable }) => outline.issuer && issuable)
        .map(
            ({ name }) =>
                new k8s.apiextensions.CustomResource(
                    `${prefix}${name.slice(cluster.length)}`,
                    {
                        apiVersion: "cert-manager.io/v1",
                        kind: "Certificate",
                        metadata: { name, namespace, labels, annotations },
                        spec: blueprint.apply((plan) => certificateSpec(plan, name)),
                    },
                    { parent, protect: false },
                ),
        );
}
