import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { JobCommand } from "../../agent/contract/commands";
import { Backups } from "../../sandbox/clients/backups";
import { etcdctl } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { S3Server } from "../../sandbox/clients/s3";
import { type Place, plainMysql, withCurl } from "../baselines/backups";
import type { Figure } from "../figures";
import { anonymousMegabytes, readProcess } from "../processes";
import { type Measure, type Rig, secondsOf, startProgram } from "../rig";
import { clientOf } from "./etcd-changes";

interface Cost {
    seconds: number;
    megabytes: number;
}

type Task = "backup" | "restore";
type Seconds = Partial<Record<Task, number>>;

async function storeIn(kubectl: Kubectl, s3: S3Server): Promise<object> {
    await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "key" }, stringData: { key: "bench" } });
    return { s3: await s3.argumentFor(kubectl), encryptionSecretName: "key" };
}

const sizesInMegabytes = [100, 1000];

function agentRunning(command: JobCommand): number | undefined {
    const runs = (pid: string): boolean => readProcess(pid, "cmdline").includes(`/loader.js\0${command}\0`);
    return readdirSync("/proc")
        .filter((name) => /^\d+$/.test(name) && runs(name))
        .map(Number)[0];
}

/** The most anonymous memory that the agent and the server's programs hold together while `work` lasts. */
async function peakDuring<T>(command: JobCommand, work: Promise<T>): Promise<[number, T]> {
    let [peak, agent]: [number, number?] = [0];
    const timer = setInterval(() => {
        agent ??= agentRunning(command);
        if (agent === undefined) return;
        const children = readProcess(agent, `task/${agent}/children`).split(" ").filter(Boolean).map(Number);
        peak = Math.max(
            peak,
            [agent, ...children].reduce((sum, pid) => sum + anonymousMegabytes(pid), 0),
        );
    }, 100);
    const result = await work.finally(() => clearInterval(timer));
    return [peak, result];
}

function secondsBetween(log: string, from: RegExp, to: RegExp): number {
    const at = (pattern: RegExp): number =>
        Date.parse(
            log
                .split("\n")
                .find((line) => pattern.test(line))
                ?.split(" ")[0] ?? "",
        );
    return (at(to) - at(from)) / 1000;
}

async function backUp(kubectl: Kubectl, cluster: string): Promise<Cost> {
    const backups = new Backups(kubectl, cluster);
    const [megabytes, log] = await peakDuring("back-up", backups.outcome(await backups.request()));
    return { megabytes, seconds: secondsBetween(log, / taking /, / Stored /) };
}

interface Subject {
    engine: string;
    type: "EtcdCluster" | "MysqlCluster";
    cluster: string;
    args: object;
    /** Adds that many megabytes of data that compresses by about half. */
    fill(kubectl: Kubectl, megabytes: number): Promise<unknown>;
    /** The plain way to the same end, and how many times its seconds Quorate may take. */
    plain: { beside: string; names: Partial<Record<Task, string>>; ratio: number; run(place: Place): Promise<Seconds> };
}

function restore(rig: Rig, s3: S3Server, source: string, { type, cluster, args }: Subject): Promise<Cost> {
    return rig.apart(async (kubectl, project) => {
        const from = { ...(await storeIn(kubectl, s3)), cluster: `${source}/db` };
        const update = project
            .component(type, "db", { ...args, namespace: kubectl.namespace, replicas: 1, restore: from })
            .up();
        const [megabytes] = await peakDuring("apply", update);
        const log = await kubectl.run(["logs", `job/${cluster}-update`]);
        return { megabytes, seconds: secondsBetween(log, /restoring the data/, /Bootstrapped the cluster from/) };
    });
}

const measure =
    (subject: Subject): Measure =>
    (rig) =>
        rig.apart(async (kubectl, project) => {
            const { engine, type, cluster, args } = subject;
            const s3 = await S3Server.start(kubectl);
            const backup = {
                ...(await storeIn(kubectl, s3)),
                keep: 1,
                ...(type === "MysqlCluster" && { pointInTime: { enabled: false } }),
            };
            await project.component(type, "db", { ...args, namespace: kubectl.namespace, replicas: 1, backup }).up();
            await new Backups(kubectl, cluster).unasked();
            const results: (Record<Task, Cost[]> & { plain: Seconds[] })[] = [];
            for (const [index, size] of sizesInMegabytes.entries()) {
                await subject.fill(kubectl, size - (sizesInMegabytes[index - 1] ?? 0));
                results.push({
                    backup: await rig.repeat(() => backUp(kubectl, cluster)),
                    plain: await rig.repeat(() => subject.plain.run({ kubectl, s3, directory: project.directory })),
                    restore: await rig.repeat(() => restore(rig, s3, kubectl.namespace, subject)),
                });
            }
            s3.stop();
            const [small, large] = results;
            if (!small || !large) return [];
            const growth = (task: Task, key: keyof Cost, what: string, unit: string, ratio: number): Figure => ({
                name: `${engine} ${task} of 1 GB: ${what}`,
                unit,
                quorate: large[task].map((cost) => cost[key]),
                baseline: { name: "100 MB", values: small[task].map((cost) => cost[key]) },
                target: { ratio },
            });
            const tasks = ["backup", "restore"] as const;
            const figures = tasks.flatMap((task) => [
                growth(task, "seconds", "time", "s", 10),
                growth(task, "megabytes", "memory", "MB", 1.25),
            ]);
            const { beside, names, ratio } = subject.plain;
            const besidePlain = tasks.flatMap((task) => {
                const [name, values] = [names[task], large.plain.map((seconds) => seconds[task] ?? NaN)];
                return name
                    ? { ...growth(task, "seconds", `time, beside ${beside}`, "s", ratio), baseline: { name, values } }
                    : [];
            });
            return [...figures, ...besidePlain];
        });

export const etcdBackup = measure({
    engine: "etcd",
    type: "EtcdCluster",
    cluster: "db",
    args: {},
    fill: async (kubectl, megabytes) =>
        startProgram("fill-etcd.ts", {
            ...(await clientOf(kubectl, "db")),
            megabytes,
        }).line(),
    plain: {
        beside: "etcdctl",
        names: { backup: "etcdctl snapshot save, then upload" },
        ratio: 1.5,
        async run(place) {
            const [{ endpoint, tls }, shell] = [await clientOf(place.kubectl, "db"), await withCurl(place)];
            const save = (): Promise<string> =>
                etcdctl(endpoint, tls, ["snapshot", "save", join(place.directory, "snapshot.db")]);
            return { backup: await secondsOf(() => save().then(() => shell('s3 -T snapshot.db "$bucket/plain.db"'))) };
        },
    },
});

export const mysqlBackup = measure({
    engine: "MySQL",
    type: "MysqlCluster",
    cluster: "db-mysql",
    // With the default memory, since a bulk load outgrows a limit of 1Gi.
    args: { databases: ["shop"] },
    plain: {
        beside: "a plain clone",
        names: { backup: "CLONE, tar, zstd and curl", restore: "curl, zstd, tar and mysqld" },
        ratio: 1.25,
        run: plainMysql,
    },
    fill(kubectl, megabytes) {
        const batch = `INSERT INTO shop.bulk (body) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)
            SELECT HEX(RANDOM_BYTES(450)) FROM n AS a, n AS b;`;
        const sql = `CREATE TABLE IF NOT EXISTS shop.bulk (id INT AUTO_INCREMENT PRIMARY KEY, body VARBINARY(900)); ${batch.repeat(megabytes / 10)}`;
        return kubectl.exec("db-mysql-0", ["mysql", "-u", "quorate_agent"], sql);
    },
});
