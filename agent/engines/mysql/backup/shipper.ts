// The Deployment that copies binary logs to the store. It follows GTIDs, so a failover leaves no gap.
import { randomBytes } from "node:crypto";
import { clusterFolderOf, readCatalog } from "../../../backup/catalog";
import { startGapBackup } from "../../../backup/gap-backup";
import { findMembers, type RunningCluster, showStatus } from "../../../backup/members";
import { putObject } from "../../../backup/objects";
import type { JobContext } from "../../../backup/ports";
import { openRepository } from "../../../backup/repository";
import { getManifest, putJson, type Store } from "../../../backup/store";
import type { BackupSpec } from "../../../contract/backup";
import { mysqlContract, type MysqlSpec } from "../../../contract/mysql";
import { messageOf, onChange } from "../../../core/errors";
import { fingerprint } from "../../../core/fingerprint";
import { Peers } from "../../../core/peers";
import { historyOf } from "../../../core/record";
import { compact, containsAll } from "../gtids";
import { type Head, headFile, logsOf, type Run, type Segment, segmentStem } from "./binlog-catalog";
import { listLogsCall, type LogListing, type LogStretch, readLogStream } from "./binlog-source";

export type Shipment = LogStretch & { before: string; after: string };

/** The stretches of a member's logs that the archive lacks. */
export function shipmentsFor({ runs, cursor }: Head, volume: string, { files }: LogListing): Shipment[] {
    const archived = runs.at(-1)?.after ?? "";
    return files.flatMap(({ name, bytes, before, after }) => {
        if (containsAll(archived, after) || containsAll(before, after)) return [];
        // A member that was cloned again numbers its logs from the start.
        const sameFile = cursor?.volume === volume && cursor.file === name && containsAll(cursor.executed, before);
        const resumed = sameFile && cursor.offset <= bytes ? cursor : undefined;
        return [{ file: name, from: resumed?.offset ?? 0, to: bytes, before: resumed?.executed ?? before, after }];
    });
}

export const leavesGap = ({ runs }: Head, { files }: LogListing): boolean =>
    runs.length > 0 && !containsAll(runs.at(-1)?.after ?? "", files[0]?.before ?? "");

type Source = RunningCluster<MysqlSpec>["members"][number] & { listing: LogListing };

/** The primary, unless only a replica still has what the archive lacks. */
async function chooseSource({ members, peers }: RunningCluster<MysqlSpec>, head: Head): Promise<Source> {
    const serving = members.filter(({ report }) => report.serving);
    const primary = serving.find(({ report }) => report.leader);
    if (!primary) throw new Error("the cluster has no primary");
    const list = async (member: typeof primary): Promise<Source> => ({
        ...member,
        listing: await peers.call(member, listLogsCall, { archived: head.runs.at(-1)?.after }),
    });
    const preferred = await list(primary);
    if (!leavesGap(head, preferred.listing)) return preferred;
    const others = await Promise.all(serving.filter((member) => member !== primary).map(list));
    return others.find(({ listing }) => !leavesGap(head, listing)) ?? preferred;
}

/** In the stored head, `needsBackup` marks a run after a gap until its backup is started, also across a restart. */
type ShippedRun = Run & { needsBackup?: true };

interface Archive {
    store: Store;
    clusterFolder: string;
    history: string;
    head: Omit<Head, "runs"> & { runs: ShippedRun[] };
}

function saveHead({ store, clusterFolder, history, head }: Archive): Promise<void> {
    return putJson(store, logsOf(clusterFolder, history) + headFile, head);
}

/** The run that the listing continues, which is a new one at first and after a gap. */
async function runFor(archive: Archive, listing: LogListing): Promise<ShippedRun> {
    const { head } = archive;
    const last = head.runs.at(-1);
    if (last && !leavesGap(head, listing)) return last;
    const [first, before] = [last?.end ?? 0, listing.files[0]?.before ?? ""];
    const run: ShippedRun = { first, end: first, before, after: before, needsBackup: last && true };
    // A run in which nothing was shipped is dropped, or gaps would add runs for as long as shipping fails.
    head.runs = [...head.runs.filter((earlier) => earlier.end > earlier.first || earlier.through), run];
    if (last) await saveHead(archive);
    return run;
}

/** Sees to a backup from which the run leads on. Returns the message of the LogGap Event. */
async function backUpAfterGap(
    context: JobContext,
    { workloads }: BackupSpec,
    archive: Archive,
    run: ShippedRun,
): Promise<string> {
    const { store, clusterFolder, history, head } = archive;
    const through = head.runs.at(-2)?.through ?? "them";
    const lost = `The members purged binary logs that were never shipped, so no earlier backup leads past ${through}.`;
    const covering = (await readCatalog(store, clusterFolder)).backups.find(
        (backup) =>
            backup.history === history && !backup.verificationFailure && containsAll(backup.position ?? "", run.before),
    );
    const { started, message } = covering
        ? { started: true, message: `The backup ${covering.id} is from after the gap.` }
        : await startGapBackup(context, workloads, fingerprint(`${history} ${run.before}`));
    if (started) {
        delete run.needsBackup;
        await saveHead(archive);
    }
    return `${lost} ${message}`;
}

export async function shipOnce(
    context: JobContext,
    backup: BackupSpec,
    peers: Peers,
    tellOfGap: (message: string | undefined) => void,
): Promise<void> {
    const repository = await openRepository(context, backup.store, "backup");
    const { store } = repository;
    const cluster = await findMembers<MysqlSpec>(context, peers);
    const [clusterFolder, history] = [clusterFolderOf(backup.cluster, mysqlContract.name), historyOf(cluster.record)];
    const folder = logsOf(clusterFolder, history);
    const head = (await getManifest<Head>(store, folder + headFile)) ?? { format: 1, runs: [] };
    const archive: Archive = { store, clusterFolder, history, head };
    const source = await chooseSource(cluster, head);
    const { listing, report } = source;

    const run = await runFor(archive, listing);
    tellOfGap(run.needsBackup && (await backUpAfterGap(context, backup, archive, run)));
    for (const { before, after, ...stretch } of shipmentsFor(head, report.volume, listing)) {
        const stem = segmentStem(run.end);
        const content = await peers.stream(source, readLogStream, stretch);
        // The object's name is unique, in case a shipper on a lost node is still writing the same number.
        const data = await putObject(repository, folder, `${stem}-${randomBytes(3).toString("hex")}.binlog`, content);
        const segment: Segment = { format: 1, before, after: compact(`${run.after},${after}`), data };
        await putJson(store, `${folder}${stem}.json`, segment);
        Object.assign(run, { end: run.end + 1, after: segment.after });
        head.cursor = { volume: report.volume, file: stretch.file, offset: stretch.to, executed: after };
        await saveHead(archive);
    }
    if (!report.leader) return showStatus(context, { logsArchived: run.after });
    run.through = listing.at;
    await saveHead(archive);
    await showStatus(context, { logsThrough: listing.at, logsArchived: run.after });
}

export async function shipLogs(context: JobContext, backup: BackupSpec): Promise<never> {
    const peers = new Peers(context.network);
    const warn = onChange(
        (message) => void context.recordEvent("ShippingFailed", `Cannot ship binary logs: ${message}`),
    );
    const tellOfGap = onChange((message) => void context.recordEvent("LogGap", message));
    for (;;) {
        warn(await shipOnce(context, backup, peers, tellOfGap).then(() => undefined, messageOf));
        await context.clock.sleep(backup.logIntervalSeconds * 1000);
    }
}
