// The update's part in a promotion, up to the moment at which the cluster record changes.
import type { MysqlSpec } from "../../../../contract/mysql";
import { addressOf } from "../../../../contract/replication";
import type { Replication, ReplicationUpdate } from "../../../../core/engine";
import { messageOf, TerminalError } from "../../../../core/errors";
import { Stopwatch } from "../../../../core/timing";
import { someOf } from "../../backup/dump/adaptations";
import { dotted, listTables } from "../../backup/selection";
import { subtract } from "../../gtids";
import type { OpenSession, Session } from "../../port";
import { followerCalls } from "../calls";
import { readSourceLogin } from "../login";
import { briefly, readSource, readSourceRole } from "../source";
import { decidePromotion, describeLoss, type PromotionObservation, type PromotionStep } from "./decide-promotion";

type Outcome = Awaited<ReturnType<Replication<MysqlSpec>["preparePromotion"]>>;

const preparationMs = 600_000;

export class Promotion {
    private readonly stopwatch: Stopwatch;
    private session: Session | undefined;
    private sourceExecuted: string | undefined;
    /** A forced promotion asks a source that is gone only once, since each attempt may wait for a timeout. */
    private goneBecause: string | undefined;

    constructor(
        private readonly update: ReplicationUpdate<MysqlSpec>,
        private readonly openSession: OpenSession,
        private readonly forced: boolean,
    ) {
        this.stopwatch = new Stopwatch(update.context.clock);
    }

    async prepare(): Promise<Outcome> {
        const { peers, leader } = this.update;
        try {
            for (;;) {
                const before = await this.awaitStep();
                if (before.do === "promote" && !this.forced) await this.compareTables();
                const notes = await peers.call(leader, followerCalls.prepareToPromote, undefined, preparationMs);
                // The primary's channel is gone by now. So of two clusters that follow each other and are promoted at
                // once, at least one sees that the other has stopped following.
                const seen = await this.observe();
                const step = decidePromotion(seen);
                if (before.do === "force" || step.do === "force")
                    return { summary: describeLoss(seen), notes, mayHaveLost: true };
                if (step.do === "promote") return this.outcomeOf(seen, notes);
                await peers.call(leader, followerCalls.resumeFollowing, undefined);
            }
        } finally {
            this.session?.close();
        }
    }

    private outcomeOf({ address, own, source }: PromotionObservation, notes: string[]): Outcome {
        const extra = subtract(own.executed, source?.executed ?? "");
        const more = [
            extra && `The cluster also has transactions that the source lacks (${briefly(extra)}).`,
            !source?.superReadOnly && `${address} has read_only alone, so accounts with SUPER can still write there.`,
        ].filter((note) => typeof note === "string" && note !== "") as string[];
        const summary = `Promoted the cluster, which has every transaction of ${address}.`;
        return { summary, notes: [...notes, ...more], mayHaveLost: false };
    }

    private async awaitStep(): Promise<Extract<PromotionStep, { do: "promote" | "force" }>> {
        const { context, progress } = this.update;
        progress.begin("checking that the source is read-only, and that all of it is applied");
        for (;;) {
            const step = decidePromotion(await this.observe());
            if (step.do === "refuse") throw new TerminalError(step.why);
            if (step.do !== "wait") return step;
            progress.advance(() => step.why);
            await context.clock.sleep(50);
        }
    }

    private async observe(): Promise<PromotionObservation> {
        const { update, stopwatch, forced } = this;
        // The source is read first, so that what it had then counts against what the cluster has now.
        const found = this.goneBecause ?? (await this.readSource().catch(messageOf));
        const [source, sourceError] = typeof found === "string" ? [undefined, found.replace(/\.$/, "")] : [found];
        this.goneBecause = sourceError;
        const own = await update.peers.call(update.leader, followerCalls.primaryStatus, undefined);
        const unchanged = source?.executed === this.sourceExecuted;
        this.sourceExecuted = source?.executed;
        return {
            ...{ address: addressOf(update.source), own, source, sourceError, forced },
            quietSeconds: stopwatch.seconds("quiet", unchanged),
            watchedSeconds: stopwatch.seconds("watched", true),
            problemSeconds: stopwatch.seconds("problem", own.follower?.problem !== undefined),
        };
    }

    private async readSource(): Promise<NonNullable<PromotionObservation["source"]>> {
        this.session ??= this.openSession(await readSourceLogin(this.update.context, this.update.source));
        return { ...(await readSourceRole(this.session)), ...(await readSource(this.session)) };
    }

    /** GTIDs do not show what a partial dump left out, or what was made with the binary log off. */
    private async compareTables(): Promise<void> {
        const { peers, leader, source } = this.update;
        if (!this.session) return;
        const [theirs, ours] = await Promise.all([
            listTables(this.session),
            peers.call(leader, followerCalls.listTables, undefined, preparationMs),
        ]);
        const present = new Set(ours.map((name) => name.toLowerCase()));
        const missing = theirs.map(dotted).filter((name) => !present.has(name.toLowerCase()));
        if (missing.length === 0) return;
        throw new TerminalError(
            `The cluster was not promoted, as it lacks tables of ${addressOf(source)}: ${someOf(missing)}. Its first data or the source's binary log left them out. Copy the source into a new cluster, or go on without them by triggers.forcePromotion.`,
        );
    }
}
