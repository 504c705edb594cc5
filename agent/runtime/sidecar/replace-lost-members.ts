// `replaceLostMembersAfterSeconds`: the leader's sidecar has a member whose node is lost rebuilt on another.
import { claimName } from "../../contract/names";
import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import {
    type AbsentMember,
    decideLoss,
    type LossObservation,
    type LossStep,
    staysLost,
} from "../../core/decide/lost-members";
import type { Supervisor } from "../../core/engine";
import { whereaboutsOf } from "../../core/kubernetes/lost-pods";
import { withMembership } from "../../core/record";
import { readRecord, swapRecord } from "../../core/record-store";
import { repeat } from "../../core/timing";

const idleMs = 5000;
const busyMs = 500;
/** After a longer break between observations, a member may have been back unseen. One slow answer is no such break. */
const longestBreakMs = 30_000;
const longestObservationMs = 10_000;

class LostMembers {
    /** The uptime at which each member was first seen lost. */
    private readonly lostSince = new Map<string, number>();
    private observedAt = 0;

    constructor(
        private readonly cache: ClusterCache<ClusterSpec>,
        private readonly supervisor: Supervisor,
    ) {}

    /** Returns the pause before the next pass. */
    async reconcile(): Promise<number> {
        const { cache } = this;
        // Without the API server, only its peers can tell a member that it has been replaced.
        if (!cache.live && cache.spec.replaceLostMembersAfterSeconds !== undefined) await cache.reports();
        if (cache.context.clock.uptimeMs() - this.observedAt > longestBreakMs) this.lostSince.clear();
        const seen = cache.live ? await this.observe() : undefined;
        if (!seen) return idleMs;
        const step = decideLoss(seen);
        if (step) await this.act(seen, step);
        return step || seen.absent.some(({ name }) => seen.record.memberships[name]?.lostClaim) ? busyMs : idleMs;
    }

    /** From the cache alone, so that a whole cluster costs no request. */
    private suspects(): string[] {
        const { cache } = this;
        const now = cache.context.api.now();
        return Object.entries(cache.record.memberships).flatMap(([member, { lostClaim }]) => {
            if (lostClaim) return [member];
            if (cache.spec.replaceLostMembersAfterSeconds === undefined) return [];
            const pod = cache.pod(member);
            return this.lostSince.has(member) || (pod && whereaboutsOf(pod, now).lost) ? [member] : [];
        });
    }

    /** Undefined unless this member leads, another may be lost, and the observation is fresh. */
    private async observe(): Promise<LossObservation | undefined> {
        const { cache, supervisor, lostSince } = this;
        const { context, self } = cache;
        const startedAt = context.clock.uptimeMs();
        const suspects = this.suspects();
        if (suspects.length === 0 || !(await supervisor.status()).leader) return undefined;

        const record = await readRecord(context);
        const objects = await Promise.all(suspects.map((member) => this.readObjects(member)));
        const reports = await cache.reports([self, ...cache.others]);
        const now = context.clock.uptimeMs();
        if (!record || now - startedAt > longestObservationMs || cache.beingDestroyed) return undefined;
        this.observedAt = now;

        const servers = { reports, removesFromList: supervisor.actions.removeLostMember !== undefined };
        const absent = objects.map((member): AbsentMember => {
            const since = lostSince.get(member.name) ?? now;
            if (!staysLost(servers, member)) {
                lostSince.delete(member.name);
                return { ...member, lostSeconds: 0 };
            }
            lostSince.set(member.name, since);
            return { ...member, lostSeconds: (now - since) / 1000 };
        });
        return { ...servers, afterSeconds: cache.spec.replaceLostMembersAfterSeconds, record, absent };
    }

    private async readObjects(name: string): Promise<Omit<AbsentMember, "lostSeconds">> {
        const { api } = this.cache.context;
        // A StatefulSet makes the claim first, so in this order a pod never seems to lack a claim that it has.
        const pod = await api.find("pods", name);
        const claim = (await api.find("persistentvolumeclaims", claimName(name)))?.metadata;
        return {
            name,
            pod: pod && whereaboutsOf(pod, api.now()),
            claim: claim && { uid: claim.uid ?? "", terminating: claim.deletionTimestamp !== undefined },
        };
    }

    private async act({ record, afterSeconds }: LossObservation, step: LossStep): Promise<void> {
        const { context } = this.cache;
        const { member } = step;
        switch (step.do) {
            case "give-up":
                if (!(await swapRecord(context, record, withMembership(record, member, step.membership)))) return;
                return context.recordEvent(
                    "ReplacingLostMember",
                    `${member} has been lost for ${afterSeconds} s: ${step.why}. Deleting its pod and the claim ${claimName(member)}, so that it is rebuilt on another node.`,
                );
            case "remove-from-list":
                return this.supervisor.actions.removeLostMember?.({ member });
            case "delete-claim":
                return context.api.delete("persistentvolumeclaims", claimName(member), step.uid);
            case "delete-pod":
                // With a grace period the pod would stay until its kubelet, which is gone, confirmed the stop.
                return context.api.delete("pods", member, step.uid, 0);
            case "finish":
                // Any other lost member waits the whole time again, which gives this one time to catch up.
                this.lostSince.clear();
                return void (await swapRecord(context, record, withMembership(record, member, step.membership)));
        }
    }
}

export function replaceLostMembers(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): void {
    const lostMembers = new LostMembers(cache, supervisor);
    repeat(cache.context, "replace lost members", () => lostMembers.reconcile());
}
