// A plain etcd to take over: a StatefulSet named "old" with a static member list, as a Helm chart would make it.
import assert from "node:assert/strict";
import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { type ClientTls, etcdctl } from "../../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { claimDirectory } from "../../../sandbox/faults";
import { IMAGES } from "../../../sandbox/images/names";
import { Writer } from "../../../sandbox/load/writer";
import { waitFor } from "../../../sandbox/support/wait";
import { buildGoModule, goProgram } from "../../../sandbox/tools/go";
import { assertHolds, type Checked } from "./load";

export interface OldOptions {
    version: "3.5" | "3.6" | "3.7";
    replicas?: number;
    /** For a client of its https port. Its own files are `server.*` and `client-ca.crt` among `files`. */
    clientTls?: ClientTls;
    /** Its files are `peer.*` and `peer-ca.crt`. */
    peerTls?: boolean;
    /** They are mounted in /files. */
    files?: Record<string, string>;
    flags?: string[];
}

const labels = { app: "old" };

export class OldEtcd implements Checked {
    acknowledged: number[] = [];
    /** The Service that its clients use. */
    readonly endpoint: string;
    readonly names: string[];
    /** etcdctl's flag, once authentication is on. */
    login: string[] = [];
    private readonly scheme: string;

    constructor(
        private readonly kubectl: Kubectl,
        private readonly options: OldOptions,
    ) {
        this.scheme = options.clientTls ? "https" : "http";
        this.endpoint = `${this.scheme}://old.${kubectl.namespace}.svc:2379`;
        this.names = Array.from({ length: options.replicas ?? 3 }, (_, ordinal) => `old-${ordinal}`);
    }

    async start() {
        const { kubectl, options } = this;
        const service = (name: string, spec: object) => ({
            apiVersion: "v1",
            kind: "Service",
            metadata: { name },
            spec: { ...spec, selector: labels, ports: [{ name: "client", port: 2379, targetPort: "client" }] },
        });
        const items = [
            { apiVersion: "v1", kind: "Secret", metadata: { name: "old-files" }, stringData: options.files ?? {} },
            service("old-headless", { clusterIP: "None", publishNotReadyAddresses: true }),
            service("old", {}),
            { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name: "old" }, spec: this.statefulSet() },
        ];
        await kubectl.apply({ apiVersion: "v1", kind: "List", items });
        if (options.version === "3.5") await this.deliverProgram();
        await kubectl.run(["rollout", "status", "statefulset/old", "--timeout=180s"]);
        await waitFor("the old Service", 60, async () => (await this.client("put", "/started", "1")) === "OK");
    }

    /** Through the clients' Service, wherever that leads. */
    async client(...args: string[]) {
        return (await etcdctl(this.endpoint, this.options.clientTls, [...this.login, ...args])).trim();
    }

    async on(member: string, ...args: string[]) {
        const url = `${this.scheme}://${this.hostOf(member)}:2379`;
        return (await etcdctl(url, this.options.clientTls, [...this.login, ...args])).trim();
    }

    /** As etcd prints them, by name. */
    async memberList() {
        const rows = (await this.client("member", "list")).split("\n").map((line) => line.split(", "));
        return rows
            .map(([id, , name, peerUrl, , learner]) => ({ id, name, peerUrl, learner: learner === "true" }))
            .toSorted((a, b) => a.name.localeCompare(b.name));
    }

    async voters() {
        return (await this.memberList()).map(({ name, learner }) => (learner ? `learner ${name}` : name));
    }

    /** As the manual says. */
    async pointServiceAt(selector: object = labels) {
        const patch = JSON.stringify([{ op: "replace", path: "/spec/selector", value: selector }]);
        await this.kubectl.run(["patch", "service", "old", "--type=json", "-p", patch]);
    }

    async stop() {
        await this.kubectl.run(["delete", "statefulset", "old", "--cascade=foreground"]);
    }

    startWriter() {
        return Writer.etcd({ endpoint: this.endpoint, tls: this.options.clientTls });
    }

    async verify(acknowledged: number[]) {
        const keys = await this.client("get", "/load/", "--prefix", "--keys-only");
        assertHolds("the Service", keys.match(/\d+/g) ?? [], acknowledged);
    }

    /** Fails unless the old members are the whole cluster again, and each takes a write. */
    async assertAlone(before: object) {
        assert.deepEqual(await this.memberList(), before);
        for (const member of this.names) assert.equal(await this.on(member, "put", "/alone", member), "OK");
    }

    private hostOf(member: string) {
        return `${member}.old-headless.${this.kubectl.namespace}.svc.cluster.local`;
    }

    /** No image has 3.5, so each pod waits until the program is on its volume. */
    private async deliverProgram() {
        await buildGoModule("etcd-3.5");
        for (const member of this.names) {
            let directory = "";
            await waitFor(`the volume of ${member}`, 60, async () =>
                Boolean((directory = await claimDirectory(this.kubectl.namespace, `data-${member}`))),
            );
            copyFileSync(goProgram("etcd-3.5", "etcd"), join(directory, "partial"));
            renameSync(join(directory, "partial"), join(directory, "program"));
        }
    }

    private statefulSet() {
        const { version, clientTls, peerTls, flags = [] } = this.options;
        const peerUrl = (member: string) => `${peerTls ? "https" : "http"}://${this.hostOf(member)}:2380`;
        const tls = (prefix: string, own: string, ca: string) =>
            [`cert-file=/files/${own}.crt`, `key-file=/files/${own}.key`, `trusted-ca-file=/files/${ca}`]
                .concat("client-cert-auth")
                .map((flag) => `--${prefix}${flag}`);
        const args = [
            ...["--name=$(POD)", "--data-dir=/data/etcd", "--listen-metrics-urls=http://0.0.0.0:2381"],
            `--listen-peer-urls=${peerTls ? "https" : "http"}://0.0.0.0:2380`,
            `--listen-client-urls=${this.scheme}://0.0.0.0:2379`,
            `--advertise-client-urls=${this.scheme}://${this.hostOf("$(POD)")}:2379,${this.endpoint}`,
            `--initial-advertise-peer-urls=${peerUrl("$(POD)")}`,
            `--initial-cluster=${this.names.map((member) => `${member}=${peerUrl(member)}`).join(",")}`,
            ...(clientTls ? tls("", "server", "client-ca.crt") : []),
            ...(peerTls ? tls("peer-", "peer", "peer-ca.crt") : []),
            ...flags,
        ];
        const delivered = ["sh", "-c", 'until [ -x /data/program ]; do sleep 0.2; done; exec /data/program "$@"', "-"];
        const container = {
            name: "etcd",
            image: { "3.5": IMAGES.node, "3.6": IMAGES.etcd36, "3.7": IMAGES.etcd37 }[version],
            command: version === "3.5" ? delivered : ["etcd"],
            args,
            env: [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
            ports: [{ name: "client", containerPort: 2379 }],
            readinessProbe: { httpGet: { path: "/readyz", port: 2381 }, periodSeconds: 1 },
            securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
            volumeMounts: [
                { name: "data", mountPath: "/data" },
                { name: "files", mountPath: "/files" },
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
            terminationGracePeriodSeconds: 5,
            containers: [container],
            volumes: [{ name: "files", secret: { secretName: "old-files" } }],
        };
        const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
        return {
            serviceName: "old-headless",
            replicas: this.names.length,
            podManagementPolicy: "Parallel",
            selector: { matchLabels: labels },
            template: { metadata: { labels }, spec: pod },
            volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
        };
    }
}

export function createSecret(kubectl: Kubectl, name: string, stringData: Record<string, string>) {
    return kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData });
}
