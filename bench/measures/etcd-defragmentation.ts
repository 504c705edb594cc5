// Whether clients keep their leases, as Vault does its lock, while every member of a large database is defragmented.
import { etcdctl } from "../../sandbox/clients/etcdctl";
import { Members } from "../../sandbox/clients/members";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import { waitFor } from "../../sandbox/support/wait";
import { deployPlainEtcd } from "../baselines/etcd";
import { type Measure, startProgram } from "../rig";
import { clientOf } from "./etcd-changes";

const megabytes = 1500;
const leases = 6;

async function leasesLostTo(client: EtcdWriterConfig, defragment: () => Promise<unknown>): Promise<number> {
    const ask = (...args: string[]): Promise<string> =>
        etcdctl(client.endpoint, client.tls, [...args, "--command-timeout=300s"]);
    await startProgram("fill-etcd.ts", { ...client, megabytes }).line();
    const holders: { lease: string; ended: Promise<unknown> }[] = [];
    let lost = 0;
    while (holders.length < leases) {
        const lease = (await ask("lease", "grant", "5")).split(" ")[1] ?? "";
        // etcdctl ends when its lease does.
        holders.push({ lease, ended: ask("lease", "keep-alive", lease).catch(String) });
    }
    // The keys begin with a random hexadecimal digit, so this is a little over half of them.
    const { header } = JSON.parse(await ask("del", "0", "9", "-w", "json")) as { header: { revision: number } };
    await ask("compact", "--physical", String(header.revision));
    await defragment();
    for (const { lease, ended } of holders) {
        await ask("lease", "revoke", lease).catch((error: Error) => {
            if (!error.message.includes("lease not found")) throw error;
            lost++;
        });
        await ended;
    }
    return lost;
}

export const etcdDefragmentation: Measure = async (rig) => {
    const [quorate, plain] = await rig.compareApart(
        async (kubectl, project) => {
            await project.component("EtcdCluster", "db", { namespace: kubectl.namespace }).up();
            const members = new Members(kubectl, "db");
            return leasesLostTo(await clientOf(kubectl, "db"), async () => {
                const isDone = async (): Promise<boolean> => (await members.events("Defragmented")).length >= 3;
                await waitFor("three defragmentations", 900, isDone);
                await members.whole();
            });
        },
        async (kubectl) => {
            const client = await deployPlainEtcd(kubectl);
            const command = ["defrag", "--cluster", "--command-timeout=300s"];
            return leasesLostTo(client, () => etcdctl(client.endpoint, client.tls, command));
        },
    );
    const name = `etcd defragmentation of ${megabytes / 1000} GB: leases lost, of ${leases}`;
    return [{ name, unit: "", quorate, baseline: { name: "etcdctl defrag", values: plain }, target: { most: 0 } }];
};
