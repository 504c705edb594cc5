// The Deployment that copies binary logs to the store. It follows GTIDs, so a failover leaves no gap.
import { randomBytes } from "node:crypto";
import { clusterFolderOf, historyOf } from "../../../backup/catalog";
import { findMembers, type RunningCluster, showStatus } from "../../../backup/members";
import { putObject } from "../../../backup/objects";
import type { JobContext } from "../../../backup/ports";
import { openRepository } from "../../../backup/repository";
import { getManifest, putJson } from "../../../backup/store";
import type { BackupSpec } from "../../../contract/backup";
import { mysqlContract, type MysqlSpec } from "../../../contract/mysql";
import { messageOf, onChange } from "../../../core/errors";
import { Peers } from "../../../core/peers";
import { compact, containsAll } from "../gtids";
import { type Head, headFile, logsOf, type Segment, segmentStem } from "./binlog-catalog";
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

async function shipOnce(context: JobContext, backup: BackupSpec, peers: Peers): Promise<void> {
    const repository = await openRepository(context, backup.store, "backup");
    const cluster = await findMembers<MysqlSpec>(context, peers);
    const folder = logsOf(clusterFolderOf(backup.cluster, mysqlContract.name), historyOf(cluster.record));
    const head = (await getManifest<Head>(repository.store, folder + headFile)) ?? { format: 1, runs: [] };
    const source = await chooseSource(cluster, head);
    const { listing, report } = source;

    let run = head.runs.at(-1);
    if (!run || leavesGap(head, listing)) {
        if (run) {
            const lost = `The members purged binary logs that were never shipped. Take a backup: no earlier one leads past ${run.through}.`;
            await context.recordEvent("LogGap", lost);
        }
        const [first, before] = [run?.end ?? 0, listing.files[0]?.before ?? ""];
        run = { first, end: first, before, after: before };
        head.runs.push(run);
    }
    for (const { before, after, ...stretch } of shipmentsFor(head, report.volume, listing)) {
        const stem = segmentStem(run.end);
        const content = await peers.stream(source, readLogStream, stretch);
        // The object's name is unique, in case a shipper on a lost node is still writing the same number.
        const data = await putObject(repository, folder, `${stem}-${randomBytes(3).toString("hex")}.binlog`, content);
        const segment: Segment = { format: 1, before, after: compact(`${run.after},${after}`), data };
        await putJson(repository.store, `${folder}${stem}.json`, segment);
        Object.assign(run, { end: run.end + 1, after: segment.after });
        head.cursor = { volume: report.volume, file: stretch.file, offset: stretch.to, executed: after };
        await putJson(repository.store, folder + headFile, head);
    }
    if (!report.leader) return;
    run.through = listing.at;
    await putJson(repository.store, folder + headFile, head);
    await showStatus(context, { logsThrough: listing.at });
}

export async function shipLogs(context: JobContext, backup: BackupSpec): Promise<never> {
    const peers = new Peers(context.network);
    const warn = onChange(
        (message) => void context.recordEvent("ShippingFailed", `Cannot ship binary logs: ${message}`),
    );
    for (;;) {
        warn(await shipOnce(context, backup, peers).then(() => undefined, messageOf));
        await context.clock.sleep(backup.logIntervalSeconds * 1000);
    }
}
