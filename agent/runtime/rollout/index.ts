// The update's Job: rolls the spec out to the running members. Its exit code is the result of `pulumi up`.
import { clearBackupWorkloads, findLeader } from "../../backup/members";
import type { Restores } from "../../backup/restore";
import { UpgradeBackup } from "../../backup/unasked";
import { stateName } from "../../contract/names";
import { errorIsShown, finishedProgress, type Outcome } from "../../contract/progress";
import type { ClusterSpec } from "../../contract/spec";
import { decideRollout } from "../../core/decide/rollout";
import { disruptiveSteps, leaderOf, type MemberObservation } from "../../core/decide/rollout-steps";
import type { Engine, ReplicationUpdate, TakeOverRollout } from "../../core/engine";
import { messageOf, TerminalError } from "../../core/errors";
import { DisruptionLease } from "../../core/kubernetes/lease";
import { imageOf, isTerminating } from "../../core/kubernetes/pods";
import { type PodContext, specOf } from "../../core/pod-context";
import { historyOf } from "../../core/record";
import { waitUntil } from "../../core/timing";
import { act } from "./act";
import { applyRetention } from "./claims";
import { RolloutObserver } from "./observe";
import { ReadinessWatch } from "./readiness-watch";
import { Replicator } from "./replication";
import { Restorer, tellOfStart } from "./restore";
import { warningsAbout } from "./warnings";

/** The arguments of the Job's command. */
export interface RolloutRequest {
    /** The revision of the spec that this Job is for. */
    revision: string;
    /** The Job's uid, which tells this update from every other, also from one with the same spec. */
    update: string;
    timeoutSeconds: number;
    /** Whether the cluster has no backups, and so may have a stale status from when it had. */
    noBackups?: boolean;
    /** Set where the cluster has backups. */
    backupCronJob?: string;
    /** Whether the Job has no deadline, so that Pulumi waits to hear that it has started. */
    tellsOfStart?: boolean;
}

/** Pulumi shows each value of the key `progress` while it waits for the last. Returns whether it was written. */
function writeProgress(context: PodContext, progress: string, { error, notes }: Outcome = {}): Promise<boolean> {
    const data = { progress, error: error ?? null, notes: notes ?? null };
    return context.api.patch("configmaps", stateName(context.cluster), { data }).then(
        () => true,
        () => false,
    );
}

class Rollout<S extends ClusterSpec> {
    private readonly observer: RolloutObserver;
    private readonly lease: DisruptionLease;
    private readonly restorer: Restorer<S>;
    private readonly replicator: Replicator<S>;
    private readonly takeOver: TakeOverRollout<S> | undefined;
    private readonly upgradeBackup: UpgradeBackup | undefined;
    /** With a restore or a source, `timeoutSeconds` limits only the time without progress. */
    private hasRestore = false;
    private provisioned = false;
    private provisionNotes: string[] = [];
    private readonly stepNotes = new Set<string>();
    private preparedRestarts = false;
    private backupsCleared = false;
    private awaited: string | undefined;
    private restarted: string | undefined;
    private progress = "";
    private ended = false;

    constructor(
        private readonly context: PodContext,
        private readonly engine: Engine<S>,
        private readonly request: RolloutRequest,
        restores: Restores<S>,
    ) {
        this.observer = new RolloutObserver(context);
        this.restorer = new Restorer(context, restores, (progress) => this.showProgress(progress));
        this.replicator = new Replicator(engine.replication);
        this.takeOver = engine.takeOver?.rollout(context);
        this.lease = new DisruptionLease(context);
        this.upgradeBackup = request.backupCronJob ? new UpgradeBackup(context, request.backupCronJob) : undefined;
    }

    async run(): Promise<void> {
        const { timeoutSeconds } = this.request;
        const timeout = this.runOutOfTime(timeoutSeconds * 1000).then(async () => {
            const cause = [this.progress, ...(await warningsAbout(this.context, this.awaited).catch(() => []))].join(
                "\n",
            );
            throw new TerminalError(`Gave up after ${timeoutSeconds} s (timeoutSeconds), ${cause}`);
        });
        try {
            await Promise.race([this.converge(), timeout]);
        } catch (error) {
            await this.context.recordEvent("UpdateFailed", messageOf(error));
            throw error;
        } finally {
            this.ended = true;
            await this.releaseLease();
        }
    }

    get notes(): string | undefined {
        const notes = [this.restorer, this.replicator, this.takeOver].flatMap((part) => part?.notes ?? []);
        return [...new Set([...notes, ...this.provisionNotes, ...this.stepNotes])].join("\n") || undefined;
    }

    private async runOutOfTime(limitMs: number): Promise<void> {
        const { clock } = this.context;
        for (let leftMs = limitMs; leftMs > 0;) {
            await clock.sleep(leftMs);
            leftMs = this.hasRestore ? this.restorer.progress.advancedAt + limitMs - clock.uptimeMs() : 0;
        }
    }

    private async releaseLease(): Promise<void> {
        const { log } = this.context;
        await this.lease.release().catch((error: unknown) => log(`cannot release the Lease: ${messageOf(error)}`));
    }

    /** After SIGTERM. It never resolves, since the update's result is left to the Job's next pod. */
    private async standDown(): Promise<never> {
        await waitUntil(this.context.clock, () => this.restartHasBegun().catch(() => false), Infinity, 200);
        await this.releaseLease();
        return new Promise(() => undefined);
    }

    /** An evicted member serves for a moment longer, and the Lease's next holder would count on it. */
    private async restartHasBegun(): Promise<boolean> {
        const { context, observer, restarted } = this;
        if (!restarted) return true;
        const pod = await context.api.find("pods", restarted);
        return !isTerminating(pod) || !(await observer.peers.report(restarted, pod?.status?.podIP))?.serving;
    }

    private async showProgress(progress: string): Promise<void> {
        if (progress === this.progress || this.ended) return;
        this.progress = progress;
        this.context.log(progress);
        await writeProgress(this.context, progress);
    }

    private async converge(): Promise<void> {
        if (this.request.tellsOfStart) await tellOfStart(this.context, this.request.update);
        const readiness = new ReadinessWatch(this.context);
        while (!this.ended) {
            if (this.context.stopping()) return this.standDown();
            const outcome = await this.reconcile().catch((error: unknown) => {
                if (error instanceof TerminalError) throw error;
                return `retrying: ${messageOf(error)}`;
            });
            if (outcome === true) return;
            if (outcome) await this.showProgress(outcome);
            await readiness.pause(outcome ? 300 : 10, this.awaited);
        }
    }

    /** True when the cluster matches the spec, false after a step towards that, or what the update waits for. */
    private async reconcile(): Promise<boolean | string> {
        const { context, observer, lease } = this;
        const statefulSet = await context.statefulSet();
        const spec = specOf<S>(statefulSet);
        // An earlier update's Job must not act on a later spec, nor a later one on an earlier.
        if (spec.revision !== this.request.revision) return "waiting for the StatefulSet to carry this update's spec";
        const follows = spec.replicateFrom !== undefined && !spec.replicateFrom.promote;
        this.hasRestore = follows || (spec.restore ?? spec.tableRestore) !== undefined;
        if (this.request.noBackups && !this.backupsCleared) {
            await clearBackupWorkloads(context);
            this.backupsCleared = true;
        }
        if (statefulSet.status?.observedGeneration !== statefulSet.metadata?.generation) {
            return "waiting for the StatefulSet controller";
        }

        const seen = await observer.observe(statefulSet, spec, this.provisioned);
        if (this.ended || context.stopping()) return false;
        if (seen.record) await this.restorer.endBootstrap(spec);
        const takeOver = (spec.takeOver ?? seen.record?.takeOver) && this.takeOver;
        const step = takeOver ? await takeOver.next(seen, spec, observer) : decideRollout(seen, this.engine.rollout);
        if (!step || this.ended) return false;
        this.awaited = step.do === "wait" ? step.member : undefined;
        // The version is recorded once all members have served.
        if (step.do === "wait" && (spec.restore ?? spec.replicateFrom) && seen.record && !seen.record.version) {
            const others = [...observer.addresses].filter(([member]) => member !== seen.members[0]?.name);
            await this.restorer.followCopies(
                observer.peers,
                others.map(([member, address]) => ({ member, address })),
            );
        }
        if (step.do === "wait") return step.why;
        if (step.do === "fail") throw new TerminalError(step.why);
        if ("note" in step && step.note) this.stepNotes.add(step.note);
        if (step.do === "finish-hibernation") {
            await applyRetention(context, statefulSet, context.members(spec));
            await context.recordEvent("Hibernated", "The members are stopped, and their volumes are kept.");
            return true;
        }
        if (step.do === "follow" || step.do === "promote") {
            const update = this.replicationUpdate(spec, step.through);
            this.provisioned = false;
            await (step.do === "follow"
                ? this.replicator.follow(update)
                : this.replicator.promote(update, step.forced));
            return false;
        }
        if (step.do === "finish" && seen.record?.replication?.source) {
            await this.releaseLease();
            await this.replicator.awaitCatchUp(this.replicationUpdate(spec, leaderOf(seen.members)?.name ?? ""));
        }
        if (step.do === "finish" && step.abandoned) return true;
        if (step.do === "finish") return this.finish(spec, step.waitingForPeers === true);
        if (step.do === "restore-data") {
            const first = { member: step.member, address: observer.addresses.get(step.member) ?? "" };
            return this.restorer.bootstrap(spec, observer.peers, first).then(() => false);
        }
        if (step.do === "prepare-upgrade" && seen.record) {
            const image = async (): Promise<string | undefined> =>
                imageOf(await context.api.get("pods", step.through), spec.engine);
            const awaited = await this.upgradeBackup?.awaited(historyOf(seen.record), spec.version, image);
            if (awaited) return awaited;
        }
        if (disruptiveSteps.includes(step.do) && !lease.held) {
            // What was observed before the Lease was taken may predate its last holder's work.
            return (await lease.acquire()) ? false : "waiting for a member to finish its maintenance";
        }
        // The members may have changed meanwhile, so they are observed again.
        if (step.do === "restart" && (await this.prepareRestarts(spec, seen.members))) return false;
        if (step.do === "restart") this.restarted = step.member;
        const notes = await context.uninterrupted(act({ context, observer, statefulSet, seen }, step));
        if (step.do === "provision") this.provisionNotes = notes ?? [];
        if (step.do !== "record") this.provisioned = step.do === "provision";
        return false;
    }

    private replicationUpdate(spec: S, member: string): Omit<ReplicationUpdate<S>, "source"> {
        const { context, observer, restorer } = this;
        const leader = { member, address: observer.addresses.get(member) ?? "" };
        return { context, spec, peers: observer.peers, leader, progress: restorer.progress };
    }

    private async prepareRestarts(spec: S, members: MemberObservation[]): Promise<boolean> {
        if (this.preparedRestarts) return false;
        const serving = members.filter(({ report }) => report?.serving);
        const addresses = serving.flatMap(({ name }) => this.observer.addresses.get(name) ?? []);
        const acted = await this.engine.beforeRestarts?.(this.context, spec, addresses);
        this.preparedRestarts = true;
        return acted === true;
    }

    private async finish(spec: S, waitingForPeers: boolean): Promise<true | string> {
        const { service } = spec;
        if (waitingForPeers) {
            await this.context.recordEvent(
                "WaitingForPeers",
                "The member runs, and is waiting for peers in other clusters.",
            );
            return true;
        }
        const { host, port = 0, checkedHost = host } = service ?? {};
        if (checkedHost && !(await this.context.network.accepts(checkedHost, port)))
            return `waiting for ${checkedHost} to accept connections`;
        if (spec.tableRestore) {
            await this.releaseLease();
            await this.restorer.copyTables(spec, spec.tableRestore, () => findLeader(this.context));
        }
        await this.context.recordEvent("Updated", "The cluster is serving and matches its spec.");
        return true;
    }
}

/** Resolves when the cluster matches the spec, and rejects with the update's error. */
export async function runRollout<S extends ClusterSpec>(
    context: PodContext,
    engine: Engine<S>,
    request: RolloutRequest,
    restores: Restores<S>,
): Promise<void> {
    const rollout = new Rollout(context, engine, request, restores);
    // Pulumi waits for this value, so it is written after a failure too.
    const finish = (error?: string): Promise<boolean> =>
        waitUntil(
            context.clock,
            () => writeProgress(context, finishedProgress(request.update), { error, notes: rollout.notes }),
            20_000,
        );
    try {
        await rollout.run();
    } catch (error) {
        if (!(await finish(messageOf(error))) || !(error instanceof TerminalError)) throw error;
        // The provider prints the pod's last message too, and the user would read the cause twice.
        context.log(error.message);
        throw new TerminalError(
            `${errorIsShown}: kubectl -n ${context.api.namespace} logs job/${context.cluster}-update`,
            { cause: error },
        );
    }
    await finish();
}
