import assert from "node:assert/strict";
import { Etcd } from "./support/etcd";
import { assertNoneFailed, underLoad } from "./support/load";
import { scenario } from "./support/scenario";

scenario("growth", "a larger storage.size under live traffic", (s) => {
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    const sized = (size: string, replicas: number) =>
        project.component("EtcdCluster", "db", {
            namespace: s.namespace,
            replicas,
            storage: { size, className: "sized" },
        });
    /** As the member's own file system has it. */
    const gibibytes = async (member: string) => {
        const script = "const { blocks, bsize } = fs.statfsSync('/var/lib/etcd'); (blocks * bsize) / 2 ** 30";
        return Number(await s.kubectl.run(["exec", member, "-c", "agent", "--", "node", "-p", script]));
    };
    const uids = async () => (await s.kubectl.list<any>("statefulsets,pvc")).map(({ metadata }) => metadata.uid);

    it("grows the claims in place, with no failed write", async () => {
        await sized("1Gi", 3).up();
        assert.equal(await gibibytes("db-0"), 1);
        const before = await uids();
        const tally = await underLoad(etcd, () => sized("2Gi", 3).up());
        assertNoneFailed(tally);
        assert.deepEqual(await Promise.all((await etcd.names()).map(gibibytes)), [2, 2, 2]);
        assert.deepEqual(await uids(), before);
        await project.expectNoDiff();
    });

    it("gives the new size to a member that comes later, with nobody running Pulumi", async () => {
        await etcd.loseVolumes("db-1");
        await etcd.whole();
        assert.equal(await gibibytes("db-1"), 2);
    });
});
