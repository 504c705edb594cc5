import assert from "node:assert/strict";
import type { EtcdSpec } from "../../agent/contract/etcd";
import { EtcdLockserver, type EtcdLockserverArgs } from "../../components";
import { etcdLockserverGolden } from "../golden/etcd-lockserver";
import { specIn, memberPodIn, namesOf, selects } from "./support/clusters";
import { assertGolden } from "./support/golden";
import { type Run, runProgram } from "./support/program";

const golden = etcdLockserverGolden("topo", "vitess");
const deploy = (args: EtcdLockserverArgs = {}): Promise<Run> =>
    runProgram(() => new EtcdLockserver("topo", { namespace: "vitess", ...args }));

describe("EtcdLockserver", () => {
    describe("for a VitessCluster", () => {
        let run: Run;
        before(async () => (run = await deploy({ vitessCluster: "example" })));

        for (const object of golden.objects) {
            it(`renders upstream's ${object.kind} ${object.metadata.name}`, () => {
                assertGolden(run.one(object.kind, object.metadata.name), object);
            });
        }

        it("counts members from 1, and gives each upstream's labels", () => {
            const { metadata, spec } = run.one("StatefulSet").inputs;
            const indexKey = specIn(run).memberLabels!.ordinal!;
            for (const [offset, member] of golden.members.entries()) {
                const ordinal = String(spec.ordinals.start + offset);
                assert.equal(`${metadata.name}-${ordinal}`, member.name);
                assert.ok(selects(member.labels, { ...spec.template.metadata.labels, [indexKey]: ordinal }));
            }
            assert.equal(spec.serviceName, "topo-peer");
        });

        it("names the container ports that the Services target", () => {
            const ports = memberPodIn(run).spec.containers[0].ports;
            assert.deepEqual(ports.slice(0, 2), [
                { name: "client", containerPort: 2379 },
                { name: "peer", containerPort: 2380 },
            ]);
        });

        it("gives Vitess its address, root path and flags, without TLS", () => {
            const { address, lockserver, flags } = run.outputs.values;
            assert.equal(address, golden.lockserver.address);
            assert.deepEqual(lockserver, golden.lockserver);
            assert.deepEqual(flags, {
                "topo-implementation": "etcd2",
                "topo-global-server-address": "topo-client.vitess.svc:2379",
                "topo-global-root": "/vitess/example/global",
            });
            assert.equal(specIn<EtcdSpec>(run).clientTls, false);
        });

        it("keeps upstream's compaction and request size", () => {
            const { config } = specIn<EtcdSpec>(run);
            assert.equal(config["auto-compaction-mode"], "revision");
            assert.equal(config["auto-compaction-retention"], "1000");
            assert.equal(config["max-request-bytes"], 8388608);
        });

        it("owns its Services and an EtcdCluster", () => {
            const { urn } = run.one("EtcdLockserver");
            assert.deepEqual(
                [run.one("EtcdCluster"), ...run.all("Service")].map(({ parent }) => parent),
                [urn, urn, urn],
            );
        });

        it("takes the cluster's name from upstream's label just as well", async () => {
            const labelled = await deploy({ labels: { "planetscale.com/cluster": "example" } });
            for (const object of golden.objects) assertGolden(labelled.one(object.kind, object.metadata.name), object);
            assert.deepEqual(labelled.outputs.values.lockserver, golden.lockserver);
        });
    });

    it("has no cluster label, and a plain root path, without a VitessCluster", async () => {
        const run = await deploy();
        assert.equal(run.one("Service", "topo-client").inputs.spec.selector["planetscale.com/cluster"], undefined);
        assert.equal(run.outputs.values.lockserver.rootPath, "/vitess/global");
    });

    it("applies each Service's overrides to that Service alone", async () => {
        const run = await deploy({
            clientService: { annotations: { side: "client" }, clusterIP: "10.96.0.50" },
            peerService: { annotations: { side: "peer" } },
        });
        const overridden = ["topo-client", "topo-peer"].map((name) => {
            const { metadata, spec } = run.one("Service", name).inputs;
            return [metadata.annotations.side, spec.clusterIP];
        });
        assert.deepEqual(overridden, [
            ["client", "10.96.0.50"],
            ["peer", "None"],
        ]);
    });

    it("creates no client Service when told not to, and does not wait for one", async () => {
        const run = await deploy({ createClientService: false });
        assert.deepEqual(namesOf(run.all("Service")), ["topo-peer"]);
        assert.equal(specIn(run).service, undefined);
        assert.equal(run.outputs.values.address, golden.lockserver.address);
    });

    it("creates no peer Service when told not to", async () => {
        assert.deepEqual(namesOf((await deploy({ createPeerService: false })).all("Service")), ["topo-client"]);
    });

    it("creates no budget when told not to", async () => {
        assert.deepEqual((await deploy({ createPDB: false })).all("PodDisruptionBudget"), []);
    });

    it("lets a drain take only one of five members, where upstream's budget would give up three", async () => {
        const { spec } = (await deploy({ replicas: 5 })).one("PodDisruptionBudget").inputs;
        assert.deepEqual([spec.minAvailable, spec.maxUnavailable], [undefined, 1]);
    });

    it("holds the members to a zone, and no longer spreads them over zones", async () => {
        const { spec } = memberPodIn(await deploy({ zone: "eu-1a", scheduling: { nodeSelector: { disk: "ssd" } } }));
        assert.deepEqual(spec.nodeSelector, { disk: "ssd", "topology.kubernetes.io/zone": "eu-1a" });
        assert.doesNotMatch(JSON.stringify(spec.affinity), /zone/);
    });

    it("lets extra flags win over upstream's", async () => {
        const run = await deploy({ extraFlags: { "max-request-bytes": 1024, "heartbeat-interval": 250 } });
        const { config } = specIn<EtcdSpec>(run);
        assert.deepEqual([config["max-request-bytes"], config["heartbeat-interval"]], [1024, 250]);
    });

    it("passes environment, labels, annotations, volumes and containers on to the pods", async () => {
        const variable = { name: "GOGC", value: "50" };
        const volume = { name: "scratch", emptyDir: {} };
        const mount = { name: "scratch", mountPath: "/scratch" };
        const [first, beside] = ["first", "beside"].map((name) => ({ name, image: "example.com/tool:1" }));
        const run = await deploy({
            labels: { team: "data" },
            annotations: { note: "kept" },
            extraEnv: [variable],
            extraVolumes: [volume],
            extraVolumeMounts: [mount],
            initContainers: [first],
            sidecarContainers: [beside],
        });
        const { metadata, spec } = memberPodIn(run);
        assert.deepEqual([metadata.labels.team, metadata.annotations.note], ["data", "kept"]);
        assert.deepEqual(spec.containers[0].env, [variable]);
        assert.deepEqual(spec.containers[0].volumeMounts.at(-1), mount);
        assert.deepEqual(
            [spec.volumes.at(-1), spec.initContainers.at(-1), spec.containers[1]],
            [volume, first, beside],
        );
        assert.equal(run.one("Service", "topo-client").inputs.spec.selector.team, undefined);
    });

    it("gives Vitess the paths of its certificate once client TLS is on", async () => {
        const run = await deploy({ tls: { enabled: true }, tlsMountPath: "/tls/" });
        const { address, flags, clientSecretName } = run.outputs.values;
        assert.deepEqual(
            ["cert", "key", "ca"].map((part) => flags[`topo-etcd-tls-${part}`]),
            ["/tls/tls.crt", "/tls/tls.key", "/tls/ca.crt"],
        );
        assert.equal(address, golden.lockserver.address);
        assert.equal(run.one("Secret", clientSecretName).inputs.type, "Opaque");
        assert.equal(specIn<EtcdSpec>(run).clientTls, true);
    });

    describe("spread over three Kubernetes clusters", () => {
        const urls = ["https://a.example.com:2380", "https://b.example.com:2380", "https://c.example.com:2380"];
        let run: Run;
        before(async () => {
            run = await deploy({
                localMemberIndex: 2,
                advertisePeerURLs: urls,
                tls: { caSecretName: "shared-ca" },
                peerService: { clusterIP: "10.96.0.51" },
            });
        });

        it("runs only its own member, and lists all three", () => {
            const { replicas, firstOrdinal, spread } = specIn(run);
            assert.deepEqual([replicas, firstOrdinal, run.one("StatefulSet").inputs.spec.ordinals.start], [1, 2, 2]);
            assert.deepEqual(spread, { "topo-1": urls[0], "topo-2": urls[1], "topo-3": urls[2] });
        });

        it("puts its own advertised host, and no other, in a certificate from the shared CA", () => {
            const { peer, suppliedAuthoritySecretName } = specIn(run).certificates;
            assert.deepEqual(
                peer!.hosts.filter((host) => host.endsWith("example.com")),
                ["b.example.com"],
            );
            assert.equal(suppliedAuthoritySecretName, "shared-ca");
        });

        it("may give the peer Service an address", () => {
            assert.equal(run.one("Service", "topo-peer").inputs.spec.clusterIP, "10.96.0.51");
        });
    });
});
