import assert from "node:assert/strict";
import { claimName, memberNames } from "../../agent/contract/names";
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../components";
import { assertAcceptable, dnsLabel, subdomain } from "./support/acceptable";
import { type DataComponent, specIn } from "./support/clusters";
import { type Run, runProgram } from "./support/program";

const namespace = "n".repeat(63);
const user = { secretNamespaces: ["c".repeat(63)] };
const etcd = { tls: { enabled: true }, auth: { users: { ["U".repeat(64)]: user } } };
const mysql = { users: { ["Ü".repeat(32)]: user, ["u".repeat(32)]: user } };

const cases: [DataComponent, longest: number, args: object][] = [
    [EtcdCluster, 52, etcd],
    [EtcdLockserver, 52, { ...etcd, vitessCluster: "v".repeat(63) }],
    [VaultEtcd, 47, etcd],
    [MysqlCluster, 46, mysql],
    [MysqlCluster, 42, { ...mysql, discovery: { enabled: true } }],
];

function assertAcceptedByKubernetes(run: Run): void {
    assertAcceptable(run);
    for (const { inputs } of run.all("StatefulSet")) {
        const cluster = inputs.metadata.name;
        const { firstOrdinal, maxReplicas, certificates } = specIn(run, cluster);
        for (const member of memberNames(cluster, firstOrdinal, maxReplicas)) {
            assert.match(member, dnsLabel);
            assert.match(claimName(member), subdomain);
            for (const host of certificates.server.hosts.map((each) => each.replace("*", member))) {
                assert.match(host, subdomain);
                for (const label of host.split(".")) assert.match(label, dnsLabel);
            }
        }
    }
}

describe("the longest name", () => {
    for (const [Component, longest, args] of cases) {
        const deploy = (length: number): Promise<Run> =>
            runProgram(() => new Component("a".repeat(length), { namespace, ...args }));

        it(`of ${Component.name}, ${longest} characters, gives valid object, label and host names`, async () => {
            assertAcceptedByKubernetes(await deploy(longest));
        });

        it(`of ${Component.name} is refused at ${longest + 1}, before a label can overflow in the cluster`, async () => {
            await assert.rejects(deploy(longest + 1), new RegExp(`name is "a+"\\. .*at most ${longest} `));
        });
    }
});
