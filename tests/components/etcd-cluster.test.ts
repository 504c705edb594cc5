import assert from "node:assert/strict";
import { etcdPorts, type EtcdSpec } from "../../agent/contract/etcd";
import { EtcdCluster, type EtcdClusterArgs } from "../../components";
import { containersOf, specIn, memberPodIn, namesOf } from "./support/clusters";
import { type Run, runProgram } from "./support/program";

const deploy = (args: EtcdClusterArgs = {}): Promise<Run> =>
    runProgram(() => new EtcdCluster("main", { namespace: "db", ...args }));
const configIn = (run: Run): EtcdSpec["config"] => specIn<EtcdSpec>(run).config;

describe("EtcdCluster", () => {
    let run: Run;
    before(async () => (run = await deploy()));

    it("tells clients where to connect with mutual TLS", () => {
        const { endpoint, memberEndpoints, clientSecretName } = run.outputs.values;
        assert.equal(endpoint, "https://main-client.db.svc:2379");
        assert.deepEqual(
            memberEndpoints,
            [0, 1, 2].map((ordinal) => `https://main-${ordinal}.main-peer.db.svc:2379`),
        );
        assert.equal(clientSecretName, "main-client-tls");
        assert.deepEqual(namesOf(run.all("Service")), ["main-client", "main-peer"]);
    });

    it("has a server certificate for every address that it gives out", () => {
        const { hosts } = specIn(run).certificates.server;
        assert.ok(hosts.includes("main-client.db.svc") && hosts.includes("*.main-peer.db.svc"));
    });

    it("probes a plain port, since the kubelet has no client certificate", () => {
        const { readinessProbe, livenessProbe } = memberPodIn(run).spec.containers[0];
        assert.deepEqual(readinessProbe.httpGet, { path: "/readyz", port: etcdPorts.metrics });
        assert.equal(livenessProbe.httpGet.port, etcdPorts.metrics);
    });

    it("compacts by default, and has no liveness probe that a full database or a lost quorum would fail", () => {
        assert.equal(configIn(run)["auto-compaction-retention"], "1h");
        assert.equal(memberPodIn(run).spec.containers[0].livenessProbe.httpGet.path, "/livez");
    });

    it("runs no shell, which the stock image lacks", () => {
        const programs = containersOf(memberPodIn(run)).map(({ command }) => command[0]);
        assert.deepEqual(programs, ["node", "/usr/local/bin/etcd", "node"]);
    });

    it("sets a quota that leaves room to defragment, and is never above what etcd advises", async () => {
        const quotaOf = async (size: string): Promise<number> =>
            Number(configIn(await deploy({ storage: { size } }))["quota-backend-bytes"]);
        const small = await quotaOf("1Gi");
        assert.ok(small > 2 ** 27 && small < 2 ** 29, String(small));
        assert.equal(await quotaOf("1Ti"), 8 * 2 ** 30);
    });

    it("gives flags the types that etcd's configuration file wants", async () => {
        const extraFlags = {
            "--snapshot_count": "5000",
            "corrupt-check-time": "1h30m",
            "pre-vote": "no",
            "cipher-suites": "A,B",
            "auto-compaction-retention": 5,
        };
        assert.deepEqual(configIn(await deploy({ extraFlags })), {
            ...configIn(run),
            "snapshot-count": 5000,
            "corrupt-check-time": 5400e9,
            "pre-vote": false,
            "cipher-suites": ["A", "B"],
            "auto-compaction-retention": "5",
        });
    });

    it("changes the pod template for a changed flag, so that the members restart", async () => {
        assert.notDeepEqual(memberPodIn(await deploy({ extraFlags: { "log-level": "warn" } })), memberPodIn(run));
    });

    it("gives each declared user its roles and a Secret, and restarts nothing for them", async () => {
        const guarded = await deploy({
            auth: {
                roles: { app: { read: ["/shared/", "/app/"], readWrite: ["/app/"] } },
                users: { web: { roles: ["app"] } },
            },
        });
        const { access, certificates } = specIn<EtcdSpec>(guarded);
        assert.deepEqual(access, {
            roles: {
                app: [
                    { prefix: "/shared/", write: false },
                    { prefix: "/app/", write: true },
                ],
            },
            users: { web: ["app"], "etcd client": ["root"] },
        });
        const { secretName } = certificates.clients.find(({ commonName }) => commonName === "web")!;
        assert.deepEqual(guarded.outputs.values.userSecretNames, { web: secretName });
        assert.equal(guarded.one("Secret", secretName).inputs.type, "Opaque");
        assert.deepEqual(memberPodIn(guarded), memberPodIn(run));
    });
});
