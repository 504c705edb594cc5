// `npx quorate backups`: lists what a store holds, with no cluster.
import { existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { type EngineName, folderPrefix } from "../description";
import { messageOf, Refusal } from "../log";
import { describeRanges } from "../mysql/archive/binlog-catalog";
import { clustersIn, describeBackups, homeOf, readCatalog } from "./catalog";
import { DirectoryStore } from "./directory-store";
import { S3Client } from "./s3-client";
import { ambientCredentials } from "./s3-credentials";
import { S3Store } from "./s3-store";
import type { Store } from "./store";

const usage = `Usage: quorate backups --bucket NAME [--prefix PATH] [--endpoint URL] [--region NAME] [--ca FILE]
       quorate backups --directory PATH

S3 credentials are read from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.`;

function chosenStore(): Store {
    const text = { type: "string" } as const;
    const options = { bucket: text, prefix: text, endpoint: text, region: text, ca: text, directory: text };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const { bucket, directory, region = "us-east-1", ca } = values;
    if (positionals.join() !== "backups" || !bucket === !directory) throw new Error("Name one store.");
    if (directory && !existsSync(directory)) throw new Error(`--directory is "${directory}", which does not exist.`);
    if (directory) return new DirectoryStore(directory, directory);
    const prefix = folderPrefix(values.prefix ?? "");
    const plan = { bucket: bucket ?? "", prefix, endpoint: values.endpoint?.replace(/\/+$/, ""), region };
    return new S3Store(
        new S3Client(plan, ambientCredentials(process.env, region), ca && readFileSync(ca, "utf8")),
        prefix,
    );
}

async function main(): Promise<void> {
    if (process.argv.includes("--help")) return console.log(usage);
    const store = chosenStore();
    const lines: string[] = [];
    for (const engine of ["etcd", "mysql"] satisfies EngineName[]) {
        for (const cluster of await clustersIn(store, engine)) {
            const home = homeOf(cluster, engine);
            const { backups } = await readCatalog(store, home);
            const entries = [...describeBackups(backups), ...(await describeRanges(store, home, backups))];
            lines.push(`${cluster} (${engine})`, ...entries.map((entry) => `  ${entry}`));
        }
    }
    console.log(lines.length > 0 ? lines.join("\n") : `${store.name} holds no backups.`);
}

main().catch((error: unknown) => {
    console.error(error instanceof Refusal ? error.message : `${messageOf(error)}\n\n${usage}`);
    process.exitCode = 1;
});
