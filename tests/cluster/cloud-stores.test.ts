import assert from "node:assert/strict";
import { IMAGES } from "../../sandbox";
import { Backups } from "../../sandbox/clients/backups";
import { startEmulator } from "../../sandbox/clients/emulators";
import { startPod } from "../../sandbox/clients/pod";
import { enforceNetworkPolicies } from "../../sandbox/network-policies";
import { azurite, azuriteAccount, fakeGcs } from "../../sandbox/tools/emulators";
import { Etcd } from "./support/etcd";
import { scenario } from "./support/scenario";

/** Stands in for Google's token service. */
function tokenServer() {
    const grant = JSON.stringify({ access_token: "granted", expires_in: 3600 });
    process
        .getBuiltinModule("http")
        .createServer((_, response) => response.end(grant))
        .listen(8080);
}

scenario("cloud-stores", "an etcd's backups in Google's and Azure's stores, under a network policy", (s) => {
    const { kubectl, namespace } = s;
    const emulators = kubectl.in(`${namespace}-stores`);
    // The policy lets the Jobs reach the whole namespace of a store's Service, and so the token service beside it.
    const token_uri = `http://tokens.${emulators.namespace}.svc:8080/token`;
    const login = {
        type: "authorized_user",
        client_id: "id",
        client_secret: "secret",
        refresh_token: "token",
        token_uri,
    };
    const clouds = [
        ["gcs", fakeGcs, { "key.json": JSON.stringify(login) }],
        ["azure", azurite, { AZURE_STORAGE_KEY: azuriteAccount.key }],
    ] as const;

    before(async () => {
        s.atEnd(await enforceNetworkPolicies());
        await s.addNamespace(emulators.namespace);
        await startPod(emulators, {
            name: "tokens",
            image: IMAGES.node,
            command: ["node", "-e", `(${tokenServer})()`],
        });
        await emulators.run(["expose", "pod", "tokens", "--port=8080"]);
    });

    for (const [cloud, emulator, stringData] of clouds) {
        it(`are taken, verified and restored with ${cloud}`, async () => {
            const url = await startEmulator(emulators, cloud, emulator);
            await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: cloud }, stringData });
            const store = { [cloud]: { ...emulator.argument(url), prefix: "team", credentialsSecretName: cloud } };
            const common = { namespace, replicas: 1, networkPolicy: {} };
            const [name, copy] = [`to-${cloud}`, `from-${cloud}`];

            const source = s.project();
            await source.component("EtcdCluster", name, { ...common, backup: { ...store, verify: true } }).up();
            await new Etcd(kubectl, name).on(`${name}-0`, "put", "/kept", cloud);
            await new Backups(kubectl, name).take();
            await source.expectNoDiff();

            await s
                .project()
                .component("EtcdCluster", copy, { ...common, restore: { ...store, cluster: name } })
                .up();
            const value = await new Etcd(kubectl, copy).on(`${copy}-0`, "get", "/kept", "--print-value-only");
            assert.equal(value.trim(), cloud);
        });
    }
});
