import assert from "node:assert/strict";
import { IMAGES } from "../../sandbox";
import { idle, startPod } from "../../sandbox/clients/pod";
import type { Project } from "../../sandbox/project";
import { ckeGolden } from "../golden/cke";
import { inSandbox, scenario } from "./support/scenario";

scenario("cke", "KubeEtcdService", (own) => {
    const { kubectl, namespace } = own;
    const host = `cke-etcd.${namespace}.svc`;
    let project: Project;
    let etcdAddress: string;

    const objects = () =>
        Promise.all(["service", "endpoints", "endpointslice"].map((kind) => kubectl.get<any>(kind, "cke-etcd")));
    const uids = async () => (await objects()).map(({ metadata }) => metadata.uid);
    const create = (object: any) =>
        kubectl.run(
            ["create", "--field-manager=cke", "-f", "-"],
            JSON.stringify({ ...object, metadata: { ...object.metadata, namespace } }),
        );
    const patchService = (spec: object) =>
        kubectl.run([
            "patch",
            "service",
            "cke-etcd",
            "--field-manager=someone",
            "--type=merge",
            "-p",
            JSON.stringify({ spec }),
        ]);

    async function expectRepair() {
        await project.run("up", "--yes", "--refresh");
        const [{ spec }, endpoints] = await objects();
        assert.deepEqual(
            [spec.type, spec.clusterIP, spec.ports.map(({ port }) => port)],
            ["ClusterIP", "None", [2379]],
        );
        assert.equal(endpoints.subsets[0].addresses[0].ip, etcdAddress);
    }

    it("adopts the objects that CKE made", async () => {
        for (const object of Object.values(ckeGolden)) await create(object);
        const before = await uids();
        project = own.project().write(({ quorate }, namespace) => {
            const transforms = [
                ({ custom, props, opts }) =>
                    custom ? { props, opts: { ...opts, import: `${namespace}/${props.metadata.name}` } } : undefined,
            ];
            new quorate.KubeEtcdService(
                "etcd",
                { namespace, addresses: ["192.0.2.11", "192.0.2.12", "192.0.2.13"] },
                { transforms },
            );
        }, namespace);
        await project.run("up", "--yes");
        assert.deepEqual(await uids(), before);
    });

    it("changes the addresses in place", async () => {
        const listen = ["--listen-client-urls=http://0.0.0.0:2379", "--advertise-client-urls=http://localhost:2379"];
        await Promise.all([
            startPod(kubectl, {
                name: "etcd",
                image: IMAGES.etcd37,
                command: ["etcd", "--data-dir=/tmp/data", ...listen],
            }),
            startPod(kubectl, { name: "client", image: IMAGES.node, command: idle }),
        ]);
        etcdAddress = (await kubectl.pod("etcd")).status!.podIP!;
        const before = await uids();
        const args = {
            namespace,
            addresses: [etcdAddress, "2001:DB8::0:1"],
            notReadyAddresses: ["192.0.2.13", "192.0.2.12", "2001:db8::2"],
        };
        await project.component("KubeEtcdService", "etcd", args).up();
        assert.deepEqual(await uids(), before);
        await project.expectNoDiff();
    });

    it("resolves to the ready addresses of both families, and reaches etcd", async () => {
        const script = `Promise.all(["A", "AAAA"].map((type) => dns.promises.resolve("${host}.cluster.local", type))).then((all) => console.log(JSON.stringify(all)))`;
        assert.deepEqual(JSON.parse(await kubectl.exec("client", ["node", "-e", script])), [
            [etcdAddress],
            ["2001:db8::1"],
        ]);
        const health = `http.get("http://${host}:2379/health", { family: 4 }, (reply) => reply.pipe(process.stdout))`;
        assert.equal(JSON.parse(await kubectl.exec("client", ["node", "-e", health])).health, "true");
    });

    it("repairs a changed port", async () => {
        await patchService({ ports: [{ port: 2380 }] });
        await expectRepair();
    });

    it("repairs a changed type", async () => {
        await patchService({
            type: "ExternalName",
            externalName: "etcd.invalid",
            clusterIP: null,
            clusterIPs: null,
            ipFamilies: null,
            ipFamilyPolicy: null,
        });
        await expectRepair();
    });

    it("repairs a Service that is no longer headless", async () => {
        await kubectl.run(["delete", "service", "cke-etcd"]);
        await create({ ...ckeGolden.service, spec: { ports: [{ port: 2379 }] } });
        await expectRepair();
    });

    // Another cluster's kube-system is not the test's to write in.
    if (inSandbox)
        it("deploys the cke stack in kube-system, and removes it", async () => {
            const example = own.project().example("cke", namespace);
            const named = () =>
                kubectl
                    .in("kube-system")
                    .run(["get", "service,endpoints,endpointslice", "cke-etcd", "--ignore-not-found", "-o", "name"]);
            await example.run("up", "--yes");
            assert.equal((await named()).trim().split("\n").length, 3);
            await example.destroy();
            assert.equal((await named()).trim(), "");
        });
});
