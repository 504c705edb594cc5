// A Job's room for a copy of the data.
import { join } from "node:path";
import { paths } from "../contract/paths";
import { mebibytesOf } from "../contract/quantity";
import { messageOf, TerminalError } from "../core/errors";
import type { JobContext } from "./ports";
import type { Counter, Progress } from "./progress";
import { StoreError } from "./store";

/** By default the kubelet evicts pods once less than this share of its disk is free. */
const evictionShare = 0.1;
/** A backup that streams its data has no part in a full disk. */
const emptyBytes = 2 ** 20;
const watchIntervalMs = 1000;

export class ScratchSpace {
    readonly directory = join(paths.scratch, "work");
    private readonly reserveBytes: number;
    private countGrowth: Counter | undefined;

    /** `purpose` is the argument that can give more room. */
    constructor(
        private readonly context: Pick<JobContext, "disk" | "clock" | "scratchLimitBytes">,
        private readonly purpose: "backup" | "restore" | "replicateFrom",
        private readonly progress: Progress,
    ) {
        this.empty();
        const { sizeBytes, freeBytes } = context.disk.usage(this.directory);
        const threshold = context.scratchLimitBytes === undefined ? 0 : sizeBytes * evictionShare;
        // A kubelet that has admitted this pod with less room than that has another threshold.
        this.reserveBytes = freeBytes > threshold ? threshold : 0;
    }

    empty(): void {
        this.context.disk.remove(this.directory);
        this.context.disk.makeDirectory(this.directory);
    }

    /** Fails unless that much more fits. */
    async require(bytes: number): Promise<void> {
        const room = this.roomBeside(await this.context.disk.sizeOf(this.directory));
        if (bytes <= room) return;
        const needs = `The ${this.purpose === "replicateFrom" ? "copy" : this.purpose} needs ${mebibytesOf(bytes)} of scratch space`;
        throw new TerminalError(`${needs}, and there is room for ${mebibytesOf(Math.max(0, room))}. ${this.remedy}`);
    }

    /** Shows the directory's growth as the progress of `work`, for a program that tells none of its own. */
    async filledBy<T>(activity: string, work: () => Promise<T>): Promise<T> {
        this.countGrowth = this.progress.transfer(activity);
        return work().finally(() => (this.countGrowth = undefined));
    }

    /** Fails `work` before the kubelet would evict a pod. Any change in the directory's size counts as progress. */
    async guard<T>(work: Promise<T>): Promise<T> {
        const { disk, clock } = this.context;
        let ended = false;
        const watch = async (): Promise<T> => {
            for (let before = 0; !ended; await clock.sleep(watchIntervalMs)) {
                const used = await disk.sizeOf(this.directory);
                if (used !== before) this.progress.advance();
                if (used > before) this.countGrowth?.(used - before);
                before = used;
                if (used > emptyBytes && this.roomBeside(used) < 0)
                    throw new Error("No space left for the working copy of the data.");
            }
            return work;
        };
        try {
            return await Promise.race([work, watch()]);
        } catch (error) {
            if (!/ENOSPC|No space left|is full|disk full/i.test(messageOf(error))) throw error;
            throw error instanceof StoreError ? error : new TerminalError(`${messageOf(error)} ${this.remedy}`);
        } finally {
            ended = true;
        }
    }

    private roomBeside(usedBytes: number): number {
        const { disk, scratchLimitBytes = Infinity } = this.context;
        return Math.min(disk.usage(paths.scratch).freeBytes - this.reserveBytes, scratchLimitBytes * 0.95 - usedBytes);
    }

    private get remedy(): string {
        const argument = `${this.purpose}.scratchClassName`;
        return this.context.scratchLimitBytes === undefined
            ? `Raise storage.size, since the volume of ${argument} has twice that.`
            : `Set ${argument}, for a volume of twice storage.size in place of the node's disk.`;
    }
}
