import assert from "node:assert/strict";
import type { EtcdSpec } from "../../agent/contract/etcd";
import { EtcdCluster, EtcdLockserver, VaultEtcd } from "../../components";
import { type DataComponent, memberPodIn, specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { runProgram } from "./support/program";

const endpoints = ["http://old.legacy.svc:2379"];
const secure = { endpoints: ["https://old.legacy.svc:2379"], clientSecretName: "old-client" };
const run = (args: object, Component: DataComponent = EtcdCluster) => runProgram(() => new Component("main", args));

describe("takeOver", () => {
    const given = (more: object) => ({ takeOver: { endpoints, ...more } });
    const restore = { volumeClaimName: "old", file: "etcd.db" };
    refuses(EtcdCluster, [
        [{ takeOver: {} }, "takeOver.endpoints is missing", /required/],
        [given({ endpoints: [] }), "takeOver.endpoints is []", /at least one/],
        [given({ endpoints: ["old:2379"] }), 'takeOver.endpoints[0] is "old:2379"', /such as http:/],
        [given({ endpoints: ["http://a:1,http://b:1"] }), 'takeOver.endpoints[0] is "http://a:1,', /one URL/],
        [given({ endpoints: ["http://root:pw@a:1"] }), 'takeOver.endpoints[0] is "http://(hidden)@a:1"', /one URL/],
        [given({ endpoints: ["http://localhost:2379"] }), 'takeOver.endpoints[0] is "http://localhost', /can reach/],
        [given({ endpoints: [...endpoints, ...secure.endpoints] }), "takeOver.endpoints is [", /https for all/],
        [given({ endpoints: secure.endpoints }), "takeOver.clientSecretName is missing", /their CA/],
        [given({ clientSecretName: "a" }), 'takeOver.clientSecretName is "a"', /no TLS/],
        [given({ peerSecretName: "a", peerCaSecretName: "b" }), 'takeOver.peerSecretName is "a"', /Keep one/],
        [given({ abandon: true, removeOldMembers: true }), "takeOver.abandon is true", /Keep one/],
        [{ ...given({}), storage: { retain: false } }, "storage.retain is false", /needs these volumes back/],
        [{ ...given({}), restore }, "restore is {", /takeOver brings the data/],
        [{ ...given({}), backend: "operator" }, "takeOver is {", /operator cannot/],
        [
            { ...given({ endpoints: ["http://192.0.2.1:2379"] }), networkPolicy: {} },
            "takeOver.networkPeers is missing",
            /let the old members in/,
        ],
    ]);
    const spread = { localMemberIndex: 1, advertisePeerURLs: ["a", "b", "c"].map((host) => `http://${host}:2380`) };
    refuses(EtcdLockserver, [[{ ...given({}), ...spread }, "takeOver is {", /spread lockserver/]]);

    for (const Component of [EtcdCluster, EtcdLockserver, VaultEtcd]) {
        it(`reaches the agent of ${Component.name}, and leaves the pod template alone, so that dropping it restarts nothing`, async () => {
            const takeOver = { endpoints: [" HTTP://Old.legacy.svc:2379/\n"], removeOldMembers: "true" };
            const [taking, plain] = [await run({ takeOver }, Component), await run({}, Component)];
            assert.deepEqual(specIn<EtcdSpec>(taking).takeOver, { endpoints, removeOldMembers: true });
            assert.deepEqual(memberPodIn(taking), memberPodIn(plain));
            assert.doesNotMatch(
                JSON.stringify(plain.resources.map(({ inputs }) => ({ ...inputs, binaryData: 0 }))),
                /takeOver|trustedClients/,
            );
        });
    }

    it("lets the agent read its Secrets, and do no more with them", async () => {
        const secrets = { credentialsSecretName: "old-root", peerCaSecretName: "old-ca", jwtSecretName: "old-jwt" };
        const rendered = await run({ takeOver: { ...secure, ...secrets } });
        for (const role of ["main-member", "main-update"]) {
            const rules = rendered
                .one("Role", role)
                .inputs.rules.filter(({ resourceNames = [] }) => resourceNames.some((name) => name.startsWith("old-")));
            assert.deepEqual(
                rules.map(({ verbs, resourceNames }) => [verbs, resourceNames.toSorted()]),
                [[["get"], ["old-ca", "old-client", "old-jwt", "old-root"]]],
            );
        }
    });

    it("takes a server certificate that has only the old cluster's names", async () => {
        const tls = { serverSecretName: "old-server", extraNames: ["old.legacy.svc"] };
        const hostsIn = async (args: object) => specIn(await run(args)).certificates.server.source.hosts;
        assert.deepEqual(await hostsIn({ tls, takeOver: secure }), ["old.legacy.svc"]);
        assert.deepEqual(await hostsIn({ tls }), ["main-client.default.svc", "old.legacy.svc"]);
    });

    it("opens the network policies to the old members alone, and only their peer port", async () => {
        const legacy = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "legacy" } } };
        const range = { ipBlock: { cidr: "192.0.2.0/24" } };
        for (const [networkPeers, peer] of [
            [undefined, legacy],
            [[range.ipBlock], range],
        ]) {
            const rendered = await run({ networkPolicy: {}, ...given({ networkPeers }) });
            const [members, agents] = ["members", "agents"].map(
                (pods) => rendered.one("NetworkPolicy", `main-${pods}`).inputs.spec,
            );
            assert.deepEqual(members.ingress.slice(1), [{ from: [peer], ports: [{ protocol: "TCP", port: 2380 }] }]);
            assert.deepEqual([members.egress.at(-1), agents.egress.at(-1)], [{ to: [peer] }, { to: [peer] }]);
        }
    });
});
