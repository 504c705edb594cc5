import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster } from "../../components";
import { refuses } from "./support/mistakes";
import { later, runProgram } from "./support/program";

const names = (count: number): string[] => Array.from({ length: count }, (_, index) => `n${index}`);
const entries = (count: number, value: unknown): object =>
    Object.fromEntries(names(count).map((name) => [name, value]));

describe("a value beyond its limit is refused in one line that states the limit", () => {
    refuses(MysqlCluster, [
        [{ settings: entries(301, []) }, "settings has 301 entries", /at most 300/],
        [{ settings: { init_connect: "x".repeat(4001) } }, 'settings.init_connect is "x', /^x{70,90}\.\.\..*most 4000/],
        [{ databases: ["d".repeat(65)] }, 'databases[0] is "ddd', /1 to 64 characters/],
        [{ users: { ["u".repeat(33)]: {} } }, 'A key of users is "uuu', /1 to 32 characters/],
        [{ users: { app: { databases: names(501) } } }, "users.app.databases has 501 entries", /at most 500/],
        [{ rootPassword: "é".repeat(129) }, "rootPassword is over 256 bytes", /Choose another/],
        [{ headlessServiceName: "s".repeat(64) }, 'headlessServiceName is "sss', /at most 63/],
    ]);

    refuses(EtcdCluster, [
        [{ auth: { users: entries(201, {}) } }, "auth.users has 201 entries", /at most 200/],
        [{ auth: { roles: entries(201, {}) } }, "auth.roles has 201 entries", /at most 200/],
        [{ secretNamespaces: names(101) }, "secretNamespaces has 101 entries", /at most 100/],
        [{ namespace: "n".repeat(64) }, 'namespace is "nnn', /at most 63/],
        [{ annotations: { ["k".repeat(64)]: "" } }, 'A key of annotations is "kkk', /at most 63/],
    ]);

    refuses(EtcdLockserver, [[{ vitessCluster: "v".repeat(64) }, 'vitessCluster is "vvv', /at most 63/]]);
});

describe("arguments that contradict each other", () => {
    it("are refused once the Output among them is known, and not before", async () => {
        const program = (): object =>
            new EtcdCluster("main", { resources: { requests: { cpu: later("2") }, limits: { cpu: "1" } } });
        await assert.doesNotReject(runProgram(program, { preview: true }));
        await assert.rejects(runProgram(program), /resources\.requests\.cpu is "2"\. That is above its limit of 1/);
    });
});
