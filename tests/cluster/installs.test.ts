import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { packages } from "../../package-lock.json";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { repository } from "../../sandbox/paths";
import type { Project } from "../../sandbox/project";
import { run } from "../../sandbox/support/run";
import { Etcd } from "./support/etcd";
import { shop, smallMysql } from "./support/mysql";
import { withoutPluginDownloads } from "./support/npm";
import { scenario } from "./support/scenario";

const sdks = ["@pulumi/pulumi", "@pulumi/kubernetes", "@pulumi/random"];
const pinned = (...names: string[]) =>
    Object.fromEntries(names.map((name) => [name, packages[`node_modules/${name}`].version]));

/** Installs as a user would, and checks what arrives. */
async function install({ directory: cwd }: Project, source: string) {
    const env = withoutPluginDownloads(cwd);
    await run(["npm", "install", "--no-audit", "--no-fund", source], { cwd, env });
    for (const sdk of sdks) {
        const copies = (await run(["npm", "ls", sdk, "--all", "--parseable"], { cwd })).trim().split("\n");
        assert.deepEqual(copies, [join(cwd, "node_modules", sdk)]);
    }
    const files = readdirSync(join(cwd, "node_modules", "quorate"), { recursive: true, encoding: "utf8" });
    for (const file of [
        "dist/components/index.d.ts",
        "dist/agent/bundles/etcd-member.js.br",
        "dist/agent/bundles/etcd-job.js.br",
        "docs/monitoring.md",
        "docs/performance.svg",
    ])
        assert.ok(files.includes(file), file);
    assert.deepEqual(
        files.filter((file) => /sandbox(?!\.md$)|\btests?\b|bench|stacks|node_modules|(?<!\.d)\.ts$/.test(file)),
        [],
    );
    const loads = {
        commonjs: 'console.log(require("quorate").VaultEtcd.name)',
        module: 'import { VaultEtcd } from "quorate"; console.log(VaultEtcd.name)',
    };
    for (const [type, script] of Object.entries(loads))
        assert.equal(await run([process.execPath, `--input-type=${type}`, "-e", script], { cwd }), "VaultEtcd\n");
    const help = (program: string) => run([join(cwd, "node_modules", ".bin", program), "--help"]);
    assert.match(await help("quorate"), /^Usage: quorate [^]*quorate backups/);
    assert.match(await help("kubectl-quorate"), /^Usage: kubectl quorate /);
}

scenario("installs", "the package, installed in a new project", (s) => {
    const { kubectl, namespace } = s;

    it("deploys MySQL from a tarball, in a CommonJS project that checks its types", async () => {
        const args = { namespace, replicas: 1, ...shop, ...smallMysql };
        const compilerOptions = {
            strict: true,
            module: "nodenext",
            target: "es2022",
            skipLibCheck: true,
            rootDir: ".",
        };
        const project = s.project(null).files({
            "Pulumi.yaml": "name: test\nruntime: nodejs\n",
            // With no @pulumi/random, which npm must then add by itself.
            "package.json": JSON.stringify({
                main: "index.ts",
                dependencies: pinned(...sdks.slice(0, 2), "typescript", "ts-node"),
            }),
            "tsconfig.json": JSON.stringify({ compilerOptions }),
            "index.ts": `import { MysqlCluster } from "quorate";
                export const secretName = new MysqlCluster("shop", ${JSON.stringify(args)}).users["app"].secretName;
                // @ts-expect-error
                export const wrong: typeof MysqlCluster.prototype.port = "3306";`,
        });
        const pack = ["npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", project.directory];
        await install(project, `./${(await run(pack, { cwd: repository })).trim().split("\n").at(-1)}`);
        await run(["npx", "tsc", "--noEmit"], { cwd: project.directory });
        await project.up();
        const client = await MysqlClient.start(kubectl, "client", (await project.outputs<any>()).secretName);
        assert.equal(await client.query("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (7); TABLE t"), "7");
    });

    it("deploys etcd from a git URL, in an ES module project", async () => {
        const project = s.project(null).files({
            "Pulumi.yaml": "name: test\nruntime: { name: nodejs, options: { typescript: false } }\n",
            "package.json": JSON.stringify({ type: "module", main: "index.js", dependencies: pinned(...sdks) }),
            // npm 12 installs nothing from git without this.
            ".npmrc": "allow-git=root\n",
            "index.js": `import { EtcdCluster } from "quorate";
                export const { endpoint } = new EtcdCluster("db", ${JSON.stringify({ namespace, replicas: 1 })});`,
        });
        const commit = (await run(["git", "rev-parse", "HEAD"], { cwd: repository })).trim();
        await install(project, `git+file://${repository}#${commit}`);
        await project.up();
        const etcd = new Etcd(kubectl, "db");
        assert.deepEqual(await project.outputs(), { endpoint: etcd.endpoint });
        assert.equal(await etcd.client(["put", "a", "1"]), "OK");
    });
});
