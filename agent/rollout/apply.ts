// The Job: carries the running members to the description. Its exit is the update's verdict.
import { connect } from "node:net";
import type { Engine } from "../cluster/engine";
import { descriptionOf, type Site } from "../cluster/site";
import { claimName, type Description, finishedProgress, leaseName, stateName } from "../description";
import { uninterrupted } from "../exit";
import { DisruptionLease } from "../kubernetes/lease";
import { log, messageOf, Refusal } from "../log";
import { becomes, sleep } from "../timing";
import { act } from "./act";
import { decideRollout } from "./decide";
import { disruptiveSteps } from "./steps";
import { RolloutObserver } from "./observe";
import { Restorer } from "./restore";

function accepts({ host, port }: { host: string; port: number }): Promise<boolean> {
    return new Promise((resolve) => {
        const socket = connect({ host, port, timeout: 500 });
        const settle = (result: boolean) => (): void => {
            socket.destroy();
            resolve(result);
        };
        socket.on("connect", settle(true)).on("error", settle(false)).on("timeout", settle(false));
    });
}

/** Pulumi shows each value of this key while it waits for the last. Returns whether it was written. */
function showProgress(site: Site, progress: string): Promise<boolean> {
    return site.api.patch("configmaps", stateName(site.cluster), { data: { progress } }).then(
        () => true,
        () => false,
    );
}

class Update<D extends Description> {
    private readonly observer: RolloutObserver;
    private readonly lease: DisruptionLease;
    private readonly restorer: Restorer<D>;
    private provisioned = false;
    private awaited: string | undefined;
    private progress = "";
    private ended = false;

    constructor(
        private readonly site: Site,
        private readonly engine: Engine<D>,
        private readonly revision: string,
    ) {
        this.observer = new RolloutObserver(site);
        this.restorer = new Restorer(site, engine, (progress) => this.tell(progress));
        this.lease = new DisruptionLease(site.api, leaseName(site.cluster), site.pod);
    }

    async run(timeoutSeconds: number): Promise<void> {
        const timeout = sleep(timeoutSeconds * 1000).then(async () => {
            const cause = [this.progress, ...(await this.warnings().catch(() => []))].join("\n");
            throw new Refusal(`Gave up after ${timeoutSeconds} s (timeoutSeconds), ${cause}`);
        });
        try {
            await Promise.race([this.converge(), timeout]);
        } catch (error) {
            await this.site.announce("UpdateFailed", messageOf(error), "Warning");
            throw error;
        } finally {
            this.ended = true;
            await this.lease.release().catch((error: unknown) => log(`cannot release the Lease: ${messageOf(error)}`));
        }
    }

    private async tell(progress: string): Promise<void> {
        if (progress === this.progress || this.ended) return;
        this.progress = progress;
        log(progress);
        await showProgress(this.site, progress);
    }

    private async converge(): Promise<void> {
        while (!this.ended) {
            const outcome = await this.step().catch((error: unknown) => {
                if (error instanceof Refusal) throw error;
                return `retrying: ${messageOf(error)}`;
            });
            if (outcome === true) return;
            if (outcome) await this.tell(outcome);
            await sleep(outcome ? 300 : 50);
        }
    }

    /** True when the cluster is as described, false after a step towards that, or what the update waits for. */
    private async step(): Promise<boolean | string> {
        const { site, observer, lease } = this;
        const statefulSet = await site.statefulSet();
        const description = descriptionOf<D>(statefulSet);
        // An earlier update's Job must not act on a later description, nor a later one on an earlier.
        if (description.revision !== this.revision)
            return "waiting for the StatefulSet to carry this update's description";
        if (statefulSet.status?.observedGeneration !== statefulSet.metadata?.generation) {
            return "waiting for the StatefulSet controller";
        }

        const seen = await observer.observe(statefulSet, description, this.provisioned);
        const step = decideRollout(seen, this.engine.recovery);
        this.awaited = step.do === "wait" ? step.member : undefined;
        if (step.do === "wait") return step.why;
        if (step.do === "fail") throw new Refusal(step.why);
        if (step.do === "finish") return this.finish(description, step.waitingForPeers === true);
        if (step.do === "restore-data") {
            const first = { member: step.member, address: observer.addresses.get(step.member) ?? "" };
            return this.restorer.restore(description, observer.peers, first).then(() => false);
        }
        if (disruptiveSteps.includes(step.do) && !lease.held) {
            // What was observed before the Lease was taken may predate its last holder's work.
            return (await lease.acquire()) ? false : "waiting for a member to finish its maintenance";
        }
        await uninterrupted(act({ site, observer, statefulSet, seen }, step));
        if (step.do !== "record") this.provisioned = step.do === "provision";
        return false;
    }

    private async finish({ service }: Description, waitingForPeers: boolean): Promise<true | string> {
        if (waitingForPeers) {
            await this.site.announce(
                "WaitingForPeers",
                "The member runs, and is waiting for peers in other clusters.",
                "Warning",
            );
            return true;
        }
        if (service && !(await accepts(service))) return `waiting for ${service.host} to accept connections`;
        await this.site.announce("Updated", "The cluster is serving as described.");
        return true;
    }

    /** What Kubernetes last said against the awaited member, which often is the only word on the cause. */
    private async warnings(): Promise<string[]> {
        const { site, awaited } = this;
        const names = awaited ? [claimName(awaited), awaited, site.cluster] : [];
        const lists = await Promise.all(
            names.map((name) => site.api.list("events", `involvedObject.name=${name},type=Warning`)),
        );
        return lists.flatMap((events) => {
            const last = events
                .filter(({ source }) => source?.component !== "quorate")
                .toSorted((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))
                .at(-1);
            return last ? [`${last.involvedObject.kind} ${last.involvedObject.name}: ${last.message}`] : [];
        });
    }
}

export async function apply<D extends Description>(site: Site, engine: Engine<D>): Promise<void> {
    const [revision = "", update = "", timeoutSeconds] = process.argv.slice(3);
    const job = new Update(site, engine, revision);
    try {
        await job.run(Number(timeoutSeconds));
    } finally {
        // Pulumi waits for this value, so it is written after a failure too.
        await becomes(() => showProgress(site, finishedProgress(update)), 20_000);
    }
}
