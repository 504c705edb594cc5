import assert from "node:assert/strict";
import { KubeEtcdService } from "../../components";
import { ckeAddresses, ckeGolden } from "../golden/cke";
import { assertGolden } from "./support/golden";
import { later, type RunOptions, runProgram, unknown } from "./support/program";

const deploy = (args: () => any, options?: RunOptions) =>
    runProgram(() => new KubeEtcdService("etcd", args()), options);

describe("KubeEtcdService", () => {
    it("renders CKE's three objects and no other", async () => {
        const run = await deploy(() => ({ addresses: ckeAddresses }));
        assertGolden(run.one("Service"), ckeGolden.service);
        assertGolden(run.one("Endpoints"), ckeGolden.endpoints);
        assertGolden(run.one("EndpointSlice"), ckeGolden.slice);
        assert.equal(run.resources.filter(({ custom }) => custom).length, 3);
        assert.deepEqual(run.outputs.visible, { endpoint: "https://cke-etcd.kube-system.svc:2379" });
    });

    it("keeps the given order in the Endpoints, and sorts the slice as text", async () => {
        const run = await deploy(() => ({
            addresses: ["10.0.0.9", "10.0.0.10", "10.0.0.9"],
            notReadyAddresses: ["10.0.0.2"],
            port: "12379",
        }));
        assert.deepEqual(run.one("Endpoints").inputs.subsets, [
            {
                addresses: [{ ip: "10.0.0.9" }, { ip: "10.0.0.10" }],
                notReadyAddresses: [{ ip: "10.0.0.2" }],
                ports: [{ port: 12379 }],
            },
        ]);
        assert.deepEqual(run.one("EndpointSlice").inputs.endpoints, [
            { addresses: ["10.0.0.10"], conditions: { ready: true } },
            { addresses: ["10.0.0.2"], conditions: { ready: false } },
            { addresses: ["10.0.0.9"], conditions: { ready: true } },
        ]);
    });

    it("gives each family a slice, with addresses in their shortest spelling", async () => {
        const run = await deploy(() => ({
            name: "store",
            addresses: ["2001:DB8:0::1", "2001:db8::1", "::ffff:192.0.2.1"],
        }));
        const contents = (name: string) => {
            const { addressType, endpoints } = run.one("EndpointSlice", name).inputs;
            return [addressType, ...endpoints.flatMap(({ addresses }) => addresses)];
        };
        assert.deepEqual(contents("store"), ["IPv4", "192.0.2.1"]);
        assert.deepEqual(contents("store-ipv6"), ["IPv6", "2001:db8::1"]);
    });

    it("takes a cluster in which no member is ready", async () => {
        const run = await deploy(() => ({ addresses: [], notReadyAddresses: ["192.0.2.1"] }));
        assert.deepEqual(run.one("Endpoints").inputs.subsets, [
            { notReadyAddresses: [{ ip: "192.0.2.1" }], ports: [{ port: 2379 }] },
        ]);
    });

    it("knows its endpoint and its Service in a preview that does not know the addresses", async () => {
        const run = await deploy(() => ({ addresses: later(ckeAddresses) }), { preview: true });
        assert.equal(run.outputs.values.endpoint, "https://cke-etcd.kube-system.svc:2379");
        assert.deepEqual(run.one("Service").inputs.spec.ports, [{ port: 2379 }]);
        assert.equal(run.one("EndpointSlice").inputs.endpoints, unknown);
    });

    it("asks for ipFamilies when an Output turns out to be IPv6", async () => {
        await assert.rejects(
            deploy(() => ({ addresses: [later("2001:db8::1")] })),
            /ipFamilies is \["IPv4"\]\. The address 2001:db8::1 needs "IPv6"/,
        );
        const run = await deploy(() => ({ addresses: [later("2001:db8::1")], ipFamilies: ["IPv6"] }));
        assert.equal(run.one("EndpointSlice").inputs.addressType, "IPv6");
    });

    it("refuses a second one that takes the default name too", () =>
        assert.rejects(
            runProgram(() => ["a", "b"].forEach((name) => new KubeEtcdService(name, { addresses: ckeAddresses }))),
            /would both create/,
        ));

    const mistakes: [object, RegExp][] = [
        [{}, /addresses is missing\. It is required/],
        [{ addresses: [] }, /addresses is \[\]\. Give the address of at least one/],
        [{ addresses: "192.0.2.1" }, /addresses is "192.0.2.1"\. Give a list/],
        [{ addresses: ["192.0.2.1:2379"] }, /a mistake:\n.*addresses\[0\] is "192.0.2.1:2379"\. Give an IP address/],
        [{ addresses: ["127.0.0.1", "fe80::1", "0.0.0.0"] }, /3 mistakes.*Other machines cannot reach/s],
        [{ addresses: ["192.0.2.1"], notReadyAddresses: ["192.0.2.1"] }, /192.0.2.1 is in both/],
        [{ addresses: ckeAddresses, port: 70_000 }, /port is 70000\. Give a whole number from 1 to 65535/],
        [{ adresses: ckeAddresses }, /Did you mean addresses\?/],
    ];
    for (const [args, message] of mistakes) {
        it(`refuses ${JSON.stringify(args)}`, () =>
            assert.rejects(
                deploy(() => args),
                message,
            ));
    }
});
