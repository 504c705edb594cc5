// Fetches archived binary logs as relay logs, and works out which transactions their replay must give.
import { basename, dirname, join } from "node:path";
import { getObject } from "../../../backup/objects";
import { TerminalError } from "../../../core/errors";
import { compact, containsAll } from "../gtids";
import { firstBeyond, logsOf, readSegment } from "./binlog-catalog";
import { type Transaction, transactionsIn } from "./binlog-file";
import type { Range, Target } from "./ranges";
import { type MysqlBackupContext, relayStem } from "./scratch-server";

export const relayFile = (work: MysqlBackupContext, number: number): string =>
    `${relayStem(work)}.${String(number).padStart(6, "0")}`;

function isPast(target: Target, { source, number, time }: Transaction): boolean {
    if (target === "latest") return false;
    return "time" in target ? time > target.time : `${source}:${number}` === target.gtid;
}

/** The logs come in batches, since those of a day may be many times the data. */
export class RelayLogs {
    /** The backup's GTIDs, and those of every transaction that has been fetched for replay. */
    expected: string;
    /** The first transaction past the target, once it has been met. */
    firstLeftOut: Transaction | undefined;
    ended = false;
    private next: number | undefined;

    constructor(
        private readonly work: MysqlBackupContext,
        private readonly range: Range,
        private readonly target: Target,
        private readonly batchBytes = 256 * 2 ** 20,
    ) {
        this.expected = range.backup.position ?? "";
    }

    /** Replaces the relay logs by the next batch, cut off just before the target. Returns how many files that has. */
    async fetchBatch(): Promise<number> {
        const { work } = this;
        const { context, repository, progress } = work;
        const { backup, run } = this.range;
        const [folder, stem] = [logsOf(work.clusterFolder, backup.history), relayStem(work)];
        for (const name of context.disk.list(dirname(stem)))
            if (name.startsWith(`${basename(stem)}.`)) context.disk.remove(join(dirname(stem), name));
        const count = progress.transfer("downloading binary logs");
        const files: string[] = [];
        let next = this.next ?? (await firstBeyond(repository.store, folder, run, this.expected));
        for (let bytes = 0; next < run.end && !this.firstLeftOut && bytes < this.batchBytes; next++) {
            const segment = await readSegment(repository.store, folder, next);
            if (!segment || !containsAll(this.expected, segment.before)) throw this.flaw("have a gap");
            const file = relayFile(work, files.length + 1);
            await getObject(repository, folder, segment.data, context.fileSink(file), count);
            files.push(file);
            bytes += await context.disk.sizeOf(file);
            const listed = this.cut(file);
            // The manifest's word counts too, so that a segment which lacks a transaction fails the replay.
            this.expected = compact([this.expected, listed, this.firstLeftOut ? "" : segment.after].join(","));
        }
        this.next = next;
        this.ended = next >= run.end || this.firstLeftOut !== undefined;
        if (this.ended && !this.firstLeftOut) this.checkEnd();
        context.disk.replace(`${stem}.index`, files.map((file) => `${file}\n`).join(""));
        return files.length;
    }

    /** Ends the file before the target, and returns the GTIDs that are left in it. */
    private cut(file: string): string {
        const { disk, truncate } = this.work.context;
        const intervals: { source: string; first: number; last: number }[] = [];
        for (const transaction of transactionsIn(disk, file)) {
            const { source, number, offset } = transaction;
            if (isPast(this.target, transaction)) {
                truncate(file, offset);
                this.firstLeftOut = transaction;
                break;
            }
            const open = intervals.at(-1);
            if (open?.source === source && open.last + 1 === number) open.last = number;
            else intervals.push({ source, first: number, last: number });
        }
        return intervals.map(({ source, first, last }) => `${source}:${first}-${last}`).join(",");
    }

    private checkEnd(): void {
        const { target } = this;
        // The search for the first segment takes a missing manifest for a pruned one.
        if (!containsAll(this.expected, this.range.run.after)) throw this.flaw("are missing");
        if (target !== "latest" && "gtid" in target)
            throw new TerminalError(
                `restore.until is "${target.gtid}", but no binary log holds that transaction. Give a time.`,
            );
    }

    private flaw(how: string): TerminalError {
        const { name } = this.work.repository.store;
        return new TerminalError(
            `The binary logs in ${name} ${how} after ${this.expected}. Give an earlier restore.until.`,
        );
    }
}
