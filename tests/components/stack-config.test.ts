import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { readConfig } from "../../stacks/config";
import { runProgram } from "./support/program";

/** Values are given as Pulumi hands them on: anything nested is JSON. */
async function read(config: Record<string, string>): Promise<any> {
    const { outputs } = await runProgram(() => {
        pulumi.runtime.setAllConfig(config);
        try {
            const { namespace, sections } = readConfig(["etcd", "mysql"]);
            return { namespace, ...Object.fromEntries(sections) };
        } finally {
            pulumi.runtime.setAllConfig({});
        }
    });
    return outputs.values;
}

describe("a stack's config", () => {
    it("gives each component its arguments, and leaves providers' keys alone", async () => {
        const config = {
            "project:etcd": '{"replicas":"3"}',
            "project:namespace": "db\r\n",
            "kubernetes:namespace": "a",
        };
        assert.deepEqual(await read(config), { namespace: "db", etcd: { replicas: "3" } });
    });

    it("asks for the defaults with an empty value", async () => {
        for (const etcd of ["", "null", "{}", '{"namespace":null}', '{"namespace":""}']) {
            const config = { "project:etcd": etcd, "project:namespace": "" };
            assert.deepEqual(await read(config), { namespace: "quorate-test", etcd: {} });
        }
    });

    const mistakes: [what: string, config: Record<string, string>, words: RegExp][] = [
        ["no component", { "project:namespace": "db" }, /asks for no component.* etcd, mysql/],
        ["a misspelt component", { "project:etcd": "", "project:mysq": "" }, /has mysq\. Use only: namespace, etcd/],
        ["a misspelt project", { "project:etcd": "", "projekt:mysql": "" }, /Did you mean project:mysql\?/],
        ...["true", "yes", '["a"]', "rootPassword:hunter2"].map((mysql): (typeof mistakes)[number] => [
            `${mysql} for a component`,
            { "project:mysql": mysql },
            /^The stack's config has a list or a single value for mysql\. Put its arguments below it/,
        ]),
    ];
    for (const [what, config, words] of mistakes) {
        it(`is refused with ${what}`, () =>
            assert.rejects(read(config), (error: Error) => {
                assert.match(error.message, words);
                return pulumi.RunError.isInstance(error) && !error.message.includes("hunter2");
            }));
    }
});
