// The sandbox's provider is older than users', and must still refuse what theirs refuses.
import assert from "node:assert/strict";
import { scenario } from "./support/scenario";

scenario("existing", "a program that names an object which exists", (s) => {
    const { kubectl, namespace } = s;
    const declared = (type: string, name: string) =>
        s.project().write(
            ({ k8s, pulumi }, { type, namespace, name }) => {
                new k8s.core.v1[type]("mine", {
                    metadata: { namespace, name: pulumi.secret(name) },
                    data: { ours: "2" },
                });
            },
            { type, namespace, name },
        );
    const dataOf = async (name: string) => (await kubectl.get<any>("configmap", name)).data;

    it("fails to create it, though not in a preview, and leaves it as it was", async () => {
        await kubectl.run(["create", "configmap", "taken", "--from-literal=theirs=1"]);
        const project = declared("ConfigMap", "taken");
        await project.run("preview");
        assert.match(await project.failingUp(), /already exists/);
        await project.destroy();
        assert.deepEqual(await dataOf("taken"), { theirs: "1" });
    });

    it("fails likewise on an object that has no namespace", async () => {
        const project = s.project().write(({ k8s }, name) => {
            new k8s.core.v1.Namespace("home", { metadata: { name } });
        }, namespace);
        assert.match(await project.failingUp(), /already exists/);
    });

    it("patches it, and creates one of another name", async () => {
        await declared("ConfigMapPatch", "taken").up();
        assert.deepEqual(await dataOf("taken"), { theirs: "1", ours: "2" });
        await declared("ConfigMap", "free").up();
        assert.deepEqual(await dataOf("free"), { ours: "2" });
    });
});
