// The Deployment that copies binary logs to the store. It follows GTIDs, so a failover leaves no gap.
import { randomBytes } from "node:crypto";
import { putJson, revise } from "../../../backup/manifests";
import { findMembers, type RunningCluster, showStatus } from "../../../backup/members";
import { putObject } from "../../../backup/objects";
import type { JobContext } from "../../../backup/ports";
import { briefRetries, openForWriting } from "../../../backup/repository";
import { type Store, StoreRefusal } from "../../../backup/store";
import { formatOf } from "../../../backup/stored-object";
import type { BackupSpec } from "../../../contract/backup";
import { mysqlContract, type MysqlSpec } from "../../../contract/mysql";
import { messageOf, onChange } from "../../../core/errors";
import { Peers } from "../../../core/peers";
import { historyOf } from "../../../core/record";
import { readRecord } from "../../../core/record-store";
import { compact, containsAll } from "../gtids";
import { BaseBackups } from "./base-backups";
import {
    type Head,
    headFile,
    logsOf,
    readHead,
    readSegment,
    type Run,
    type Segment,
    segmentStem,
} from "./binlog-catalog";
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
async function chooseSource({ members, peers, record }: RunningCluster<MysqlSpec>, head: Head): Promise<Source> {
    const serving = members.filter(({ report }) => report.serving);
    // As a cluster begins to hibernate no member leads, and each gets the last writes.
    const primary = serving.find(({ report }) => report.leader) ?? (record.hibernatingSince ? serving[0] : undefined);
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

/** The run that the listing continues, which is a new one at first and after a gap. */
function runFor(head: Head, listing: LogListing): Run {
    const last = head.runs.at(-1);
    if (last && !leavesGap(head, listing)) return last;
    const [first, before] = [last?.end ?? 0, listing.files[0]?.before ?? ""];
    const run = { first, end: first, before, after: before, startedAt: listing.at };
    // A run in which nothing was shipped is dropped, or gaps would add runs for as long as shipping fails.
    head.runs = [...head.runs.filter((earlier) => earlier.end > earlier.first || earlier.through), run];
    return run;
}

/** Returns the segment that has that number. In a locked bucket, that may be one of a pass that was cut short. */
async function putSegment(store: Store, folder: string, number: number, segment: Segment): Promise<Segment> {
    try {
        await putJson(store, `${folder}${segmentStem(number)}.json`, segment);
        return segment;
    } catch (error) {
        const earlier = error instanceof StoreRefusal && (await readSegment(store, folder, number));
        if (earlier) return earlier;
        throw error;
    }
}

export async function shipOnce(
    context: JobContext,
    backup: BackupSpec,
    peers: Peers,
    bases: BaseBackups,
): Promise<void> {
    const { repository, clusterFolder } = await openForWriting(context, backup, mysqlContract.name, briefRetries);
    const { store } = repository;
    const cluster = await findMembers<MysqlSpec>(context, peers);
    const history = historyOf(cluster.record);
    const folder = logsOf(clusterFolder, history);
    const head = (await readHead(store, clusterFolder, history)) ?? { format: 1, runs: [] };
    const saveHead = (): Promise<void> => revise(store, folder + headFile, head);
    const source = await chooseSource(cluster, head);
    const { listing, report } = source;

    const [last, run] = [head.runs.at(-1), runFor(head, listing)];
    // From here on, a restore to "latest" knows that the earlier backups do not lead to the present.
    if (run !== last) await saveHead();
    if (!cluster.record.hibernatingSince) await bases.ensure(repository, clusterFolder, history, head.runs);
    for (const { before, after, ...stretch } of shipmentsFor(head, report.volume, listing)) {
        const content = await peers.stream(source, readLogStream, stretch);
        // The object's name is unique, in case a shipper on a lost node is still writing the same number.
        const stem = `${segmentStem(run.end)}-${randomBytes(3).toString("hex")}.binlog`;
        const data = await putObject(repository, folder, stem, content, { mostBytes: 2 * stretch.to });
        const segment = { format: formatOf(data), before, after: compact(`${run.after},${after}`), data };
        const stored = await putSegment(store, folder, run.end, segment);
        Object.assign(run, { end: run.end + 1, after: compact(`${run.after},${stored.after}`) });
        // An earlier pass's segment may hold less, so the next pass goes on from the cursor as it is.
        if (stored !== segment) return saveHead();
        head.cursor = { volume: report.volume, file: stretch.file, offset: stretch.to, executed: after };
        await saveHead();
    }
    if (!report.leader) return showStatus(context, { logsArchived: run.after });
    run.through = listing.at;
    await saveHead();
    await showStatus(context, { logsThrough: listing.at, logsArchived: run.after });
}

const hibernationPollMs = 5000;

export async function shipLogs(context: JobContext, backup: BackupSpec): Promise<never> {
    const [peers, bases] = [new Peers(context.network), new BaseBackups(context, backup.workloads.backupCronJob)];
    const warn = onChange(
        (message) => void context.recordEvent("ShippingFailed", `Cannot ship binary logs: ${message}`),
    );
    const hibernates = (): Promise<boolean> =>
        readRecord(context).then(
            (record) => record?.hibernatingSince !== undefined,
            () => false,
        );
    for (;;) {
        const failure = await shipOnce(context, backup, peers, bases).then(() => undefined, messageOf);
        // The members of a cluster that hibernates go away, which is no failure. Its update waits for the last logs.
        if (!(await hibernates())) warn(failure);
        for (let leftMs = backup.logIntervalSeconds * 1000; leftMs > 0; leftMs -= hibernationPollMs) {
            await context.clock.sleep(Math.min(leftMs, hibernationPollMs));
            if (await hibernates()) break;
        }
    }
}
