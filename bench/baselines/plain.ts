// What the two plain clusters share: a StatefulSet of three, its Services, and one certificate for every purpose.
import type { Container } from "kubernetes-types/core/v1";
import { createAuthority, issue } from "../../agent/adapters/signing";
import type { ClientTls } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { inOtherDomain } from "../../sandbox/node/network";
import type { Project } from "../../sandbox/project";

export const plainMembers = ["plain-0", "plain-1", "plain-2"];

export const plainHost = (kubectl: Kubectl, member: string): string => `${member}.plain.${kubectl.namespace}.svc`;

export interface Plain {
    objects: object[];
    tls: ClientTls;
}

export async function plainCluster(
    kubectl: Kubectl,
    port: number,
    server: Omit<Container, "name">,
    initialize?: string[],
): Promise<Plain> {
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
    const onePerNode = { labelSelector: { matchLabels: labels }, topologyKey: "kubernetes.io/hostname" };
    const pod = {
        // Cached DNS answers would keep plain members apart for 30 s, and so flatter Quorate.
        ...inOtherDomain(kubectl.namespace),
        securityContext: {
            runAsNonRoot: true,
            runAsUser: 999,
            fsGroup: 999,
            seccompProfile: { type: "RuntimeDefault" },
        },
        enableServiceLinks: false,
        affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [onePerNode] } },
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
    return { objects: items, tls };
}

export async function applyPlain(kubectl: Kubectl, { objects }: Plain): Promise<void> {
    await kubectl.apply({ apiVersion: "v1", kind: "List", items: objects });
    await kubectl.run(["rollout", "status", "statefulset/plain", "--timeout=300s"]);
}

/** A program of the same objects. As in Quorate, Pulumi does not wait for Services. */
export function declarePlain(project: Project, namespace: string, { objects }: Plain): Project {
    return project.write(
        ({ k8s }, input) => {
            const classes = {
                Secret: k8s.core.v1.Secret,
                Service: k8s.core.v1.Service,
                StatefulSet: k8s.apps.v1.StatefulSet,
            };
            for (const object of input.objects as { kind: keyof typeof classes; metadata: { name: string } }[]) {
                const annotations = object.kind === "Service" ? { "pulumi.com/skipAwait": "true" } : undefined;
                const metadata = { ...object.metadata, namespace: input.namespace, annotations };
                new classes[object.kind](metadata.name, { ...object, metadata } as never);
            }
        },
        { namespace, objects },
    );
}
