import assert from "node:assert/strict";
import type { EtcdSpec } from "../../agent/contract/etcd";
import { permissionFor } from "../../agent/engines/etcd/access";
import { initialCluster, nameOf, renderConfig, withoutBootstrap } from "../../agent/engines/etcd/config";
import { parseRaftMetrics } from "../../agent/engines/etcd/metrics-port";
import { aSpec } from "./support/cluster";

const place = { namespace: "db", pod: "m-1" };
const describeEtcd = (change: Partial<EtcdSpec> = {}) => aSpec<EtcdSpec>({ clientTls: true, config: {}, ...change });
const render = (change?: Partial<EtcdSpec>): any =>
    renderConfig(place, describeEtcd(change), "/data", { state: "existing", members: "" });

describe("etcd's configuration", () => {
    it("leaves the cluster's domain out of every URL, so that any domain works", () => {
        assert.equal(
            initialCluster(place, describeEtcd(), ["m-0", "m-1"]),
            "m-0=https://m-0.peers.db.svc:2380,m-1=https://m-1.peers.db.svc:2380",
        );
        assert.doesNotMatch(JSON.stringify(render()), /cluster\.local/);
    });

    it("lists only the member itself once it has served, and neither founds nor forces", () => {
        const members = initialCluster(place, describeEtcd(), ["m-0", "m-1", "m-2"]);
        const first: any = renderConfig(place, describeEtcd(), "/data", { state: "new", members, force: true });
        assert.deepEqual(withoutBootstrap(first), {
            ...render(),
            "initial-cluster": "m-1=https://m-1.peers.db.svc:2380",
        });
    });

    it("accepts a peer by its common name, since its new address may match no name in its certificate", () => {
        const security = render()["peer-transport-security"];
        assert.deepEqual(
            [security["skip-client-san-verification"], security["allowed-cn"], security["client-cert-auth"]],
            [true, ["etcd peer"], true],
        );
    });

    it("asks clients for a certificate, and serves probes on a plain port", () => {
        const config = render();
        assert.equal(config["client-transport-security"]["client-cert-auth"], true);
        assert.deepEqual(
            [config["listen-client-urls"], config["listen-metrics-urls"]],
            ["https://0.0.0.0:2379", "http://0.0.0.0:2381"],
        );
    });

    it("keeps TLS between members when clients go without", () => {
        const config = render({ clientTls: false });
        assert.deepEqual(
            [config["client-transport-security"], config["listen-client-urls"], config["listen-peer-urls"]],
            [undefined, "http://0.0.0.0:2379", "https://0.0.0.0:2380"],
        );
    });

    it("follows the advertised URL of a spread member, plain HTTP included", () => {
        const config = render({ spread: { "m-1": "http://b.example.com:12380" } });
        assert.deepEqual(
            [config["initial-advertise-peer-urls"], config["listen-peer-urls"], config["peer-transport-security"]],
            ["http://b.example.com:12380", "http://0.0.0.0:2380", undefined],
        );
    });

    it("takes the user's flags, but never over the member's identity", () => {
        const config = render({ config: { "max-wals": 3, name: "other" } });
        assert.deepEqual([config["max-wals"], config.name], [3, "m-1"]);
    });
});

describe("what the agent reads from etcd", () => {
    it("names a member that has never started by its host", () => {
        assert.equal(
            nameOf({ id: "1", name: "", peerUrls: ["https://m-3.peers.db.svc:2380"], clientUrls: [], isLearner: true }),
            "m-3",
        );
    });

    it("finds a lone member's position and live peers in its metrics", () => {
        const metrics = [
            "# HELP etcd_server_proposals_committed_total The total number of consensus proposals committed.",
            "etcd_server_proposals_committed_total 1.234567e+06",
            "etcd_server_proposals_applied_total 1.23456e+06",
            'etcd_network_active_peers{Local="a",Remote="b"} 1',
            'etcd_network_active_peers{Local="a",Remote="c"} 0',
        ];
        assert.deepEqual(parseRaftMetrics(metrics.join("\n")), { committed: 1234567, connectedPeers: 1 });
    });
});

describe("a role's prefix", () => {
    const rangeOf = (prefix: string): string[] => {
        const { key, rangeEnd } = permissionFor({ prefix, write: false });
        return [key.toString("hex"), rangeEnd.toString("hex")];
    };

    it("covers the keys that start with its bytes, and every key when it is empty", () => {
        assert.deepEqual(["a/", "ÿ", ""].map(rangeOf), [
            ["612f", "6130"],
            ["c3bf", "c3c0"],
            ["00", "00"],
        ]);
    });

    it("allows writing only where asked", () => {
        assert.deepEqual(
            [false, true].map((write) => permissionFor({ prefix: "a", write }).kind),
            [0, 2],
        );
    });
});
