// The update's part in following: whether a running cluster can, and whether it does.
import type { MysqlSpec } from "../../../../contract/mysql";
import { addressOf } from "../../../../contract/replication";
import type { ReplicationUpdate } from "../../../../core/engine";
import { TerminalError } from "../../../../core/errors";
import { readRecord } from "../../../../core/record-store";
import { Stopwatch } from "../../../../core/timing";
import { countOf, subtract } from "../../gtids";
import { type OpenSession, type Session, withSession } from "../../port";
import { followerCalls, type PrimaryStatus } from "../calls";
import { copyAnew } from "../divergence";
import { readSourceLogin } from "../login";
import { briefly, readSource, readSourceChannels } from "../source";
import { checkSource } from "./check";
import { mostProblemSeconds } from "./decide-promotion";

type Update = ReplicationUpdate<MysqlSpec>;

const pollMs = 200;
/** For how long a source may get none of the cluster's transactions. One that follows it may be on a large one. */
const patienceSeconds = { follows: 120, otherwise: 5 };

const primaryStatus = ({ peers, leader }: Update): Promise<PrimaryStatus> =>
    peers.call(leader, followerCalls.primaryStatus, undefined);

/** Waits while the source is getting the cluster's transactions. Returns those that it has stopped short of. */
async function awaitOnSource(update: Update, source: Session, own: PrimaryStatus): Promise<string> {
    const { context, progress } = update;
    const stopwatch = new Stopwatch(context.clock);
    for (let before = Infinity; ; await context.clock.sleep(pollMs)) {
        const missing = subtract(own.executed, (await readSource(source)).executed);
        const left = countOf(missing);
        if (left === 0) return "";
        const channels = await readSourceChannels(source);
        const follows = channels.some(({ running, sourceUuid }) => running && own.uuids.includes(sourceUuid));
        if (stopwatch.seconds("idle", left >= before) > patienceSeconds[follows ? "follows" : "otherwise"])
            return missing;
        if (left < before)
            progress.advance(() => `waiting for the source to apply ${left} of this cluster's transactions`);
        before = left;
    }
}

export async function checkFollowing(update: Update, openSession: OpenSession): Promise<void> {
    update.progress.begin("checking the source");
    const { address, login } = await checkSource(update, openSession, false);
    const refuse = (why: string): TerminalError =>
        new TerminalError(
            `The cluster cannot follow ${address}, and is left as it was. ${why} Otherwise set replicateFrom back.`,
        );
    const anew = "To follow that source, declare a new cluster with replicateFrom.";
    await withSession(
        () => openSession(login),
        async (source) => {
            const [own, { uuid, purged }] = [await primaryStatus(update), await readSource(source)];
            if (own.uuids.includes(uuid)) throw refuse("That is one of its own members. Correct replicateFrom.host.");
            const missing = await awaitOnSource(update, source, own);
            if (missing)
                throw refuse(
                    `It holds ${countOf(missing)} transactions that the source lacks and is not getting (${briefly(missing)}). ${anew}`,
                );
            const gone = subtract(purged, (await primaryStatus(update)).executed);
            if (gone)
                throw refuse(`The source has purged transactions that the cluster lacks (${briefly(gone)}). ${anew}`);
        },
    );
}

/** Resolves once the cluster has what the source had when the primary first reached it. */
async function awaitSourcesTransactions(update: Update): Promise<void> {
    const { context, progress, source } = update;
    const stopwatch = new Stopwatch(context.clock);
    progress.begin(`catching up with ${addressOf(source)}`);
    let target: string | undefined;
    for (let before = Infinity; ; await context.clock.sleep(pollMs)) {
        const { executed, follower } = await primaryStatus(update);
        const problem = follower?.missed
            ? `${follower.missed}. ${copyAnew}`
            : follower
              ? follower.problem
              : "has not started";
        if (stopwatch.seconds("problem", problem !== undefined) > mostProblemSeconds) {
            const goesOn = "The rest of the update is done.";
            throw new TerminalError(`Replication from ${addressOf(source)} ${problem?.replace(/\.$/, "")}. ${goesOn}`);
        }
        if (problem !== undefined) continue;
        const left = countOf(subtract((target ??= follower?.sourceExecuted ?? ""), executed));
        if (left === 0) return;
        if (left < before) progress.advance(() => `catching up with ${addressOf(source)}: ${left} transactions left`);
        before = left;
    }
}

export async function awaitCatchUp(update: Update, openSession: OpenSession): Promise<string[]> {
    const { context, source } = update;
    await awaitSourcesTransactions(update);
    // Clients could write between the checks and the moment at which the cluster became read-only.
    const [login, own] = [await readSourceLogin(context, source), await primaryStatus(update)];
    const missing = await withSession(
        () => openSession(login),
        (session) => awaitOnSource(update, session, own),
    );
    if (!missing) return [];
    const told = `The cluster holds ${countOf(missing)} transactions that ${addressOf(source)} lacks (${briefly(missing)}).`;
    if (!(await readRecord(context))?.replication?.demoted)
        return [`${told} The source may have lost them in a failover.`];
    throw new TerminalError(
        `${told} They came just before it became read-only, which it stays. Have the source replicate from it, or open it again with replicateFrom.promote.`,
    );
}
