// The Deployment that copies binary logs to the store. It follows GTIDs, so a failover leaves no gap.
import { randomBytes } from "node:crypto";
import { backupPlan } from "../../archive/backup";
import { historyOf, homeOf } from "../../archive/catalog";
import { putSealed } from "../../archive/sealing";
import { openShelf } from "../../archive/shelf";
import { getManifest, putJson } from "../../archive/store";
import { showStatus, type Survey, survey } from "../../archive/survey";
import { Peers } from "../../cluster/peers";
import type { Site } from "../../cluster/site";
import type { BackupPlan, MysqlDescription } from "../../description";
import { messageOf, onChange } from "../../log";
import { sleep } from "../../timing";
import { compact, containsAll } from "../gtids";
import { type Head, headFile, logsOf, type Segment, segmentStem } from "./binlog-catalog";
import type { LogListing, LogStretch } from "./binlog-source";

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

type Source = Survey<MysqlDescription>["members"][number] & { listing: LogListing };

/** The primary, unless only a replica still has what the archive lacks. */
async function chooseSource({ members, peers }: Survey<MysqlDescription>, head: Head): Promise<Source> {
    const serving = members.filter(({ report }) => report.serving);
    const primary = serving.find(({ report }) => report.leader);
    if (!primary) throw new Error("the cluster has no primary");
    const list = async (member: typeof primary): Promise<Source> => ({
        ...member,
        listing: await peers.ask(member, "listLogs", { archived: head.runs.at(-1)?.after }),
    });
    const preferred = await list(primary);
    if (!leavesGap(head, preferred.listing)) return preferred;
    const others = await Promise.all(serving.filter((member) => member !== primary).map(list));
    return others.find(({ listing }) => !leavesGap(head, listing)) ?? preferred;
}

async function shipOnce(site: Site, plan: BackupPlan, peers: Peers): Promise<void> {
    const shelf = await openShelf(site, plan.store, "backup");
    const cluster = await survey<MysqlDescription>(site, peers);
    const folder = logsOf(homeOf(plan.cluster, "mysql"), historyOf(cluster.record));
    const head = (await getManifest<Head>(shelf.store, folder + headFile)) ?? { format: 1, runs: [] };
    const source = await chooseSource(cluster, head);
    const { listing, report } = source;

    let run = head.runs.at(-1);
    if (!run || leavesGap(head, listing)) {
        if (run) {
            const lost = `The members purged binary logs that were never shipped. Take a backup: no earlier one leads past ${run.through}.`;
            await site.announce("LogGap", lost, "Warning");
        }
        const [first, before] = [run?.end ?? 0, listing.files[0]?.before ?? ""];
        run = { first, end: first, before, after: before };
        head.runs.push(run);
    }
    for (const { before, after, ...stretch } of shipmentsFor(head, report.volume, listing)) {
        const stem = segmentStem(run.end);
        const content = await peers.stream(source, "readLog", stretch);
        // A name of its own, in case a shipper on a lost node is still writing the same number.
        const data = await putSealed(shelf, folder, `${stem}-${randomBytes(3).toString("hex")}.binlog`, content);
        const segment: Segment = { format: 1, before, after: compact(`${run.after},${after}`), data };
        await putJson(shelf.store, `${folder}${stem}.json`, segment);
        Object.assign(run, { end: run.end + 1, after: segment.after });
        head.cursor = { volume: report.volume, file: stretch.file, offset: stretch.to, executed: after };
        await putJson(shelf.store, folder + headFile, head);
    }
    if (!report.leader) return;
    run.through = listing.at;
    await putJson(shelf.store, folder + headFile, head);
    await showStatus(site, { logsThrough: listing.at });
}

export async function shipLogs(site: Site): Promise<never> {
    const [plan, peers] = [backupPlan(), new Peers()];
    const complain = onChange(
        (message) => void site.announce("ShippingFailed", `Cannot ship binary logs: ${message}`, "Warning"),
    );
    for (;;) {
        complain(await shipOnce(site, plan, peers).then(() => undefined, messageOf));
        await sleep(plan.logIntervalSeconds * 1000);
    }
}
