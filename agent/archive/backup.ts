// The backup Job: takes one backup, perhaps verifies it, and only then prunes older ones.
import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Report } from "../cluster/engine";
import type { Site } from "../cluster/site";
import { type BackupPlan, backupVariable, type Description, paths } from "../description";
import { log, messageOf, Refusal } from "../log";
import { becomes } from "../timing";
import type { Archiver, Workshop } from "./archiver";
import {
    describeBackups,
    folderOf,
    historyOf,
    homeOf,
    type Manifest,
    manifestFile,
    prunable,
    readCatalog,
} from "./catalog";
import { putSealed } from "./sealing";
import { openShelf } from "./shelf";
import { putJson, StoreError } from "./store";
import { showStatus, type Survey, survey } from "./survey";

export const backupPlan = (): BackupPlan => JSON.parse(process.env[backupVariable] ?? "") as BackupPlan;

export function freshScratch(): string {
    const scratch = join(paths.scratch, "work");
    rmSync(scratch, { recursive: true, force: true });
    mkdirSync(scratch);
    return scratch;
}

/** A follower, so that the leader's clients do not pay for the backup, unless it lags. */
export function chooseSource<M extends { report: Report }>(members: M[]): M | undefined {
    const serving = members.filter(({ report }) => report.serving && !report.lagging);
    return serving.findLast(({ report }) => !report.leader) ?? serving[0];
}

async function take<D extends Description>(
    work: Workshop<D>,
    archiver: Archiver<D>,
    { record, members }: Survey<D>,
): Promise<Manifest> {
    const source = chooseSource(members);
    if (!source) throw new Refusal("No member serves, so there is nothing to back up.");
    const startedAt = new Date().toISOString();
    const id = `${startedAt.replace(/[-:]|\.\d+/g, "")}-${randomBytes(2).toString("hex")}`;
    log(`taking ${id} from ${source.member}`);
    const { name, content, position } = await archiver.capture(work, source);
    const finishedAt = position === undefined ? undefined : new Date().toISOString();
    const data = await putSealed(work.shelf, folderOf(work.home, id), name, content);
    return {
        format: 1,
        id,
        engine: work.description.engine,
        version: source.report.version ?? "",
        clusterId: `${record.id} ${record.foundedAt}`,
        history: historyOf(record),
        member: source.member,
        startedAt,
        finishedAt: finishedAt ?? new Date().toISOString(),
        position,
        data,
    };
}

async function verifyBackup<D extends Description>(
    work: Workshop<D>,
    archiver: Archiver<D>,
    manifest: Manifest,
): Promise<void> {
    const { site, shelf, home } = work;
    const amend = (change: Partial<Manifest>): Promise<void> =>
        putJson(shelf.store, folderOf(home, manifest.id) + manifestFile, { ...manifest, ...change });
    const trial = { ...work, scratch: freshScratch() };
    try {
        const found = await archiver.inspect(trial, (await archiver.restore(trial, [manifest])).directory);
        await amend({ verifiedAt: new Date().toISOString() });
        await showStatus(site, { lastVerifiedBackup: manifest.finishedAt });
        await site.announce("BackupVerified", `Restored ${manifest.id} into a scratch server, and read ${found}.`);
    } catch (error) {
        if (!(error instanceof StoreError)) await amend({ verificationFailure: messageOf(error) });
        throw new Refusal(`${manifest.id} failed its verification: ${messageOf(error)}`);
    }
}

async function prune<D extends Description>(
    { site, shelf: { store }, home }: Workshop<D>,
    archiver: Archiver<D>,
    clusterId: string,
    { keep, verify }: BackupPlan,
): Promise<void> {
    const { backups } = await readCatalog(store, home);
    const pruned = prunable(backups, clusterId, keep, verify);
    for (const { id, data } of pruned) {
        // The manifest first, so that a half-deleted backup is never offered.
        await store.delete(folderOf(home, id) + manifestFile);
        await store.delete(folderOf(home, id) + data.file);
        await site.announce("BackupPruned", `Deleted ${id}, as backup.keep is ${keep}.`);
    }
    const kept = backups.filter((backup) => !pruned.includes(backup));
    await archiver.pruneLogs?.(store, home, kept, pruned);
    await showStatus(site, { backups: `${describeBackups(kept).slice(-200).join("\n")}\n` });
}

export async function backUp<D extends Description>(site: Site, archiver: Archiver<D>): Promise<void> {
    const plan = backupPlan();
    try {
        const shelf = await openShelf(site, plan.store, "backup");
        // Long enough for a failover to pass.
        await becomes(async () => chooseSource((await survey<D>(site)).members) !== undefined, 60_000);
        const cluster = await survey<D>(site);
        const { description } = cluster;
        const work = {
            site,
            description,
            shelf,
            home: homeOf(plan.cluster, description.engine),
            scratch: freshScratch(),
        };
        const manifest = await take(work, archiver, cluster);
        await putJson(shelf.store, folderOf(work.home, manifest.id) + manifestFile, manifest);
        if (plan.verify) await verifyBackup(work, archiver, manifest);
        await showStatus(site, { lastBackup: manifest.finishedAt });
        await site.announce(
            "BackupTaken",
            `Stored ${manifest.id}, taken from ${manifest.member}, in ${shelf.store.name}.`,
        );
        await prune(work, archiver, manifest.clusterId, plan);
    } catch (error) {
        await site.announce("BackupFailed", messageOf(error), "Warning");
        throw error;
    } finally {
        freshScratch();
    }
}

/** Tries everything that a backup will do to the store. */
export async function checkStore(site: Site, { name: engine }: { name: Description["engine"] }): Promise<void> {
    const plan = backupPlan();
    const { store } = await openShelf(site, plan.store, "backup");
    const [home, name] = [homeOf(plan.cluster, engine), `check-${site.podUid}`];
    await store.put(home + name, [Buffer.from(name)]);
    const content = await store.get(home + name);
    const intact = content && (await text(content)) === name && (await store.list(home)).includes(name);
    await store.delete(home + name);
    if (!intact) throw new StoreError(`${store.name} does not give back what was written to it.`);
}
