import assert from "node:assert/strict";
import { type ClientTls, etcdctl, etcdctlInPod, tlsIn } from "../../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { Members } from "../../../sandbox/clients/members";
import type { Manner } from "../../../sandbox/load/loop";
import { Writer } from "../../../sandbox/load/writer";
import { assertHolds } from "./load";
import { inSandbox } from "./scenario";

/** etcdctl as a client in that namespace. */
export function etcdctlFrom(
    kubectl: Kubectl,
    endpoint: string,
    tls: Partial<ClientTls>,
    args: string[],
    input?: string,
) {
    return inSandbox ? etcdctl(endpoint, tls, args, input) : etcdctlInPod(kubectl, endpoint, tls, args, input);
}

/** An EtcdCluster with client TLS, or a lockserver without. */
export class Etcd extends Members {
    acknowledged: number[] = [];
    /** How its writers write, unless one is told otherwise. */
    manner?: Manner;
    readonly endpoint: string;
    /** How etcdctl in a member's pod checks the server. */
    trust = "--cacert=/run/quorate/authorities.pem";

    constructor(
        kubectl: Kubectl,
        cluster: string,
        private readonly scheme = "https",
    ) {
        super(kubectl, cluster);
        this.endpoint = `${scheme}://${cluster}-client.${kubectl.namespace}.svc:2379`;
    }

    async clientTls() {
        return this.scheme === "https" ? tlsIn(await this.kubectl.secret(`${this.cluster}-client-tls`)) : undefined;
    }

    /** Through the client Service, with the client Secret. */
    async client(args: string[], input?: string) {
        return (await etcdctlFrom(this.kubectl, this.endpoint, await this.clientTls(), args, input)).trim();
    }

    /** On one member, as the manual tells an operator to. */
    on(member: string, ...args: string[]) {
        const tls = [this.trust, "--cert=/run/quorate/agent.pem", "--key=/run/quorate/agent.pem"];
        return this.kubectl.exec(member, ["etcdctl", `--endpoints=${this.scheme}://localhost:2379`, ...tls, ...args]);
    }

    async status(member: string) {
        return JSON.parse(await this.on(member, "endpoint", "status", "-w", "json"))[0].Status;
    }

    /** Ids as etcd prints them, since they do not fit a JavaScript number. */
    async memberList() {
        const lines = (await this.on(await this.leader(), "member", "list")).trim().split("\n");
        const rows = lines.map((line) => line.split(", "));
        return Object.fromEntries(rows.map(([id, , name, , , learner]) => [name, { id, learner: learner === "true" }]));
    }

    async clusterId() {
        return /"cluster_id":(\d+)/.exec(await this.on(await this.leader(), "endpoint", "status", "-w", "json"))[1];
    }

    /** When the certificate expires that the member shows its clients now. */
    async servedExpiry(member: string) {
        const script = `const pem = fs.readFileSync("/run/quorate/agent.pem");
            const socket = tls.connect({ host: "localhost", port: 2379, cert: pem, key: pem, rejectUnauthorized: false }, () => {
                console.log(socket.getPeerCertificate().valid_to);
                socket.destroy();
            });`;
        return Date.parse(await this.kubectl.run(["exec", member, "-c", "agent", "--", "node", "-e", script]));
    }

    async startWriter(manner = this.manner) {
        return Writer.etcd(
            { endpoint: this.endpoint, tls: await this.clientTls() },
            manner,
            inSandbox ? undefined : this.kubectl,
        );
    }

    async stored(member: string): Promise<string[]> {
        return (await this.on(member, "get", "/load/", "--prefix", "--keys-only")).match(/\d+/g) ?? [];
    }

    async verify(acknowledged: number[], lost?: string) {
        const names = await this.names();
        const { header } = await this.status(await this.leader());
        const hashes = [];
        for (const member of names.filter((name) => name !== lost)) {
            assertHolds(member, await this.stored(member), acknowledged);
            const [{ HashKV }] = JSON.parse(
                await this.on(member, "endpoint", "hashkv", `--rev=${header.revision}`, "-w", "json"),
            );
            hashes.push(HashKV.hash);
        }
        assert.equal(new Set(hashes).size, 1, `the members' hashes differ: ${hashes}`);
        const voters = Object.entries(await this.memberList()).filter(([, { learner }]) => !learner);
        assert.deepEqual(voters.map(([name]) => name).sort(), names);
    }
}
