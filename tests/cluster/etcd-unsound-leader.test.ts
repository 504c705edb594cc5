import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { containerPids, findPod, hangWrites, killContainer, stopKubelet } from "../../sandbox/faults";
import { unhurried } from "./support/both";
import { Etcd } from "./support/etcd";
import { outlastsFaultOnLeader } from "./support/etcd-leader";
import { during } from "./support/faults";
import { scenario } from "./support/scenario";

scenario("etcd-unsound-leader", "etcd with a leader that runs but is not sound", (s) => {
    const { namespace } = s;
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    etcd.manner = unhurried;

    it("starts three members, each on a node and a disk of its own", async () => {
        const storage = { className: "network", size: "1Gi" };
        const args = { namespace, storage, scheduling: { requireSeparateNodes: true } };
        await project.component("EtcdCluster", "db", args).up();
    });

    it("moves the clients and the leadership off a stalled disk", async () => {
        await outlastsFaultOnLeader(etcd, (leader, check) =>
            during(() => hangWrites(namespace, `data-${leader}`), check),
        );
        assert.match((await etcd.events("Restarting")).join(), /because its disk is stalled/);
    });

    it("replaces a leader whose sidecar is frozen", async () => {
        await outlastsFaultOnLeader(etcd, async (leader, check) => {
            const [sidecar] = containerPids(await findPod(namespace, leader), "agent");
            process.kill(sidecar, "SIGSTOP");
            await check().finally(() => process.kill(sidecar, "SIGCONT"));
            assert.match((await etcd.events("LeaderReplaced")).at(-1), new RegExp(`from ${leader},`));
        });
    });

    it("replaces a leader whose sidecar keeps crashing", () =>
        outlastsFaultOnLeader(etcd, async (leader, check) => {
            let crashing = true;
            const checked = check().finally(() => (crashing = false));
            const crash = async () => {
                for (; crashing; await sleep(500)) {
                    const { status } = await s.kubectl.pod(leader);
                    if (!status.containerStatuses.find(({ name }) => name === "agent").state.running) continue;
                    // The status can still show a container that has just been killed.
                    await findPod(namespace, leader)
                        .then((pod) => killContainer(pod, "agent"))
                        .catch((error) => assert.match(error.message, /no running container|ESRCH|ENOENT/));
                }
            };
            await Promise.all([checked, crash()]);
        }));

    it("replaces a leader whose kubelet is dead", () =>
        outlastsFaultOnLeader(etcd, (leader, check) =>
            during(async () => stopKubelet((await findPod(namespace, leader)).node), check),
        ));
});
