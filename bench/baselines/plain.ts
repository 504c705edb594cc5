// What the two plain clusters share: a StatefulSet of three, its Services, and one certificate for every purpose.
import type { Container } from "kubernetes-types/core/v1";
import { createAuthority, issue } from "../../agent/certificates/signing";
import type { Kubectl } from "../../sandbox/clients/kubectl";

export const plainMembers = ["plain-0", "plain-1", "plain-2"];

export const plainHost = (kubectl: Kubectl, member: string): string => `${member}.plain.${kubectl.namespace}.svc`;

export async function deployPlain(
    kubectl: Kubectl,
    port: number,
    server: Omit<Container, "name">,
    initialize?: string[],
): Promise<{ ca: string; cert: string; key: string }> {
    const authority = await createAuthority();
    const hosts = ["localhost", `plain-client.${kubectl.namespace}.svc`, plainHost(kubectl, "*")];
    const keys = { certificate: "", key: "", authorities: "" };
    const leaf = await issue(
        { secretName: "", keys, commonName: "plain", hosts, lifetimeSeconds: 86_400, copies: [] },
        authority,
    );
    const tls = { ca: authority.certificate, cert: leaf.certificate, key: leaf.key };

    const labels = { app: "plain" };
    const container = {
        ...server,
        name: "server",
        env: [
            { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
            {
                name: "INDEX",
                valueFrom: { fieldRef: { fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']" } },
            },
        ],
        resources: { requests: { cpu: "100m" } },
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
        volumeMounts: [
            { name: "data", mountPath: "/data" },
            { name: "tls", mountPath: "/tls" },
        ],
    };
    const pod = {
        securityContext: {
            runAsNonRoot: true,
            runAsUser: 999,
            fsGroup: 999,
            seccompProfile: { type: "RuntimeDefault" },
        },
        enableServiceLinks: false,
        initContainers: initialize && [
            { ...container, name: "initialize", command: initialize, readinessProbe: undefined },
        ],
        containers: [container],
        volumes: [{ name: "tls", secret: { secretName: "plain" } }],
    };
    const claim = {
        metadata: { name: "data" },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "8Gi" } } },
    };
    const service = (name: string, spec: object): object => ({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name },
        spec: { ...spec, selector: labels, ports: [{ port }] },
    });
    const items = [
        { apiVersion: "v1", kind: "Secret", metadata: { name: "plain" }, stringData: tls },
        service("plain", { clusterIP: "None", publishNotReadyAddresses: true }),
        service("plain-client", {}),
        {
            apiVersion: "apps/v1",
            kind: "StatefulSet",
            metadata: { name: "plain" },
            spec: {
                serviceName: "plain",
                replicas: 3,
                podManagementPolicy: "Parallel",
                selector: { matchLabels: labels },
                template: { metadata: { labels }, spec: pod },
                volumeClaimTemplates: [claim],
            },
        },
    ];
    await kubectl.apply({ apiVersion: "v1", kind: "List", items });
    await kubectl.run(["rollout", "status", "statefulset/plain", "--timeout=300s"]);
    return tls;
}
