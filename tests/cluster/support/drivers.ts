// Runs the manual's own lines for each driver, in the sandbox's network, with a user's Secret and nothing else.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inNodeNetwork } from "../../../sandbox";
import { repository } from "../../../sandbox/paths";
import { cacheEntry, ensureBuilt } from "../../../sandbox/support/cache";
import { runSteps } from "../../../sandbox/support/progress";
import { run } from "../../../sandbox/support/run";
import { installCondaPackages } from "../../../sandbox/tools/conda";
import { systemPackageSteps } from "../../../sandbox/tools/debian";
import { goCompilerSteps, runGo } from "../../../sandbox/tools/go-compiler";

/** Writes a program in the folder, and returns the command that runs it. */
type Language = (source: string, folder: string) => Promise<string[]>;

async function installed(
    name: string,
    packages: string[],
    install: (folder: string, entry: string) => Promise<unknown>,
) {
    const entry = cacheEntry(`driver-${name}`, packages);
    await ensureBuilt(entry, async (folder) => void (await install(folder, entry)));
    return entry;
}

function saved(folder: string, name: string, source: string) {
    writeFileSync(join(folder, name), source);
    return join(folder, name);
}

const languages = {
    async js(source, folder) {
        const packages = [
            "mysql2@3.27.0",
            "knex@3.3.0",
            "sequelize@6.37.8",
            "typeorm@1.1.4",
            "@prisma/adapter-mariadb@7.10.1",
        ];
        const entry = await installed("js", packages, (into) =>
            run(["npm", "install", "--ignore-scripts", "--prefix", into, ...packages]),
        );
        return ["env", `NODE_PATH=${join(entry, "node_modules")}`, process.execPath, saved(folder, "main.js", source)];
    },
    async python(source, folder) {
        const packages = ["django=6.0", "mysqlclient=2.2", "sqlalchemy=2.1", "pymysql=1.2"];
        const entry = await installed("python", packages, (into, final) =>
            installCondaPackages(packages, join(into, "conda"), join(final, "conda")),
        );
        return [join(entry, "conda", "bin", "python"), saved(folder, "main.py", source)];
    },
    async java(source, folder) {
        await runSteps(systemPackageSteps({ "default-jdk-headless": "javac", maven: "mvn" }));
        const artifact = "com.mysql:mysql-connector-j:9.4.0";
        const entry = await installed("java", [artifact], (into) =>
            run(["mvn", "--batch-mode", "dependency:copy", `-Dartifact=${artifact}`, `-DoutputDirectory=${into}`], {
                cwd: into,
            }),
        );
        return ["java", "-cp", join(entry, "*"), saved(folder, "Main.java", source)];
    },
    async go(source, folder) {
        await runSteps(goCompilerSteps());
        saved(folder, "main.go", source);
        for (const command of ["mod init client", "get github.com/go-sql-driver/mysql@v1.11.0", "build"])
            await runGo(command.split(" "), { cwd: folder, env: { CGO_ENABLED: "0" } });
        return [join(folder, "client")];
    },
    async php(source, folder) {
        await runSteps(systemPackageSteps({ "php-cli": "php", "php-mysql": "/usr/share/doc/php-mysql" }));
        return ["php", saved(folder, "main.php", source)];
    },
    async ruby(source, folder) {
        const gems = ["ruby-activerecord", "ruby-mysql2"].map((name) => [name, `/usr/share/doc/${name}`]);
        await runSteps(systemPackageSteps(Object.fromEntries(gems)));
        return ["ruby", saved(folder, "main.rb", source)];
    },
} satisfies Record<string, Language>;

const manual = readFileSync(join(repository, "docs", "mysql-clients.md"), "utf8");

/** By the heading of each section that has them. */
export const documented = new Map(
    [...manual.matchAll(/^## (.+)\n[^]*?^```(\w+)\n([^]*?)^```/gm)].map(([, driver, language, lines]) => [
        driver,
        { language: language as keyof typeof languages, lines },
    ]),
);

/** `around` makes a program of the driver's lines. */
export async function runDriver(driver: string, secret: Record<string, string>, around: (lines: string) => string) {
    const { language, lines } = documented.get(driver)!;
    const folder = mkdtempSync(join(tmpdir(), "quorate-driver-"));
    try {
        const ca = saved(folder, "ca.crt", secret["ca.crt"]);
        const command = await languages[language](around(lines.replaceAll("/etc/db/ca.crt", ca)), folder);
        const variables = Object.entries(secret).map(([key, value]) => [
            `DB_${key.toUpperCase().replace(/\W/g, "_")}`,
            value,
        ]);
        return (await run(inNodeNetwork(command), { env: Object.fromEntries(variables) })).trim();
    } finally {
        rmSync(folder, { recursive: true });
    }
}
