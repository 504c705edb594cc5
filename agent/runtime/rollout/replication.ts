// The update's part in `replicateFrom`: it records what the engine has found safe, and tells the user.
import { addressOf, type ReplicationSpec } from "../../contract/replication";
import type { ClusterSpec } from "../../contract/spec";
import type { Replication, ReplicationUpdate } from "../../core/engine";
import { readRecord, swapRecord } from "../../core/record-store";

type Update<S extends ClusterSpec> = Omit<ReplicationUpdate<S>, "source">;

export class Replicator<S extends ClusterSpec> {
    /** What the user must be told. */
    readonly notes: string[] = [];

    constructor(private readonly replication: Replication<S> | undefined) {}

    async follow(update: Update<S>): Promise<void> {
        const { context } = update;
        const [engine, { source }] = this.partsOf(update);
        await engine.checkFollowing({ ...update, source });
        const record = await readRecord(context);
        const replication = record?.replication?.source
            ? { ...record.replication, source }
            : { source, demoted: true as const };
        const next = record && { ...record, replication };
        if (next && (await swapRecord(context, record, next)))
            await context.recordEvent("Following", `The cluster takes no writes, and follows ${addressOf(source)}.`);
    }

    async promote(update: Update<S>, forced: boolean): Promise<void> {
        const { context, spec } = update;
        const [engine, { source }] = this.partsOf(update);
        const { summary, notes, mayHaveLost } = await engine.preparePromotion({ ...update, source }, forced);
        const record = await readRecord(context);
        if (!record || record.replication?.accountsChanging) return;
        const promoted = { ...record, replication: {}, forcedPromotion: spec.triggers.forcePromotion };
        if (!(await swapRecord(context, record, promoted))) return;
        this.notes.push(...(mayHaveLost ? [summary] : []), ...notes);
        await context.recordEvent("FollowerPromoted", summary, mayHaveLost ? "Warning" : "Normal");
    }

    async awaitCatchUp(update: Update<S>): Promise<void> {
        const [engine, { source }] = this.partsOf(update);
        this.notes.push(...(await engine.awaitCatchUp({ ...update, source })));
    }

    private partsOf({ spec }: Update<S>): [Replication<S>, ReplicationSpec] {
        if (!this.replication || !spec.replicateFrom) throw new Error(`${spec.engine} has no source to follow`);
        return [this.replication, spec.replicateFrom];
    }
}
