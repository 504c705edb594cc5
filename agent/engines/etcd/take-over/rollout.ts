// The update's Job in a take-over.
import type { EtcdSpec } from "../../../contract/etcd";
import { isReversible } from "../../../contract/take-over";
import type { RolloutObservation, RolloutStep } from "../../../core/decide/rollout-steps";
import type { MemberAddresses, TakeOverRollout } from "../../../core/engine";
import { messageOf } from "../../../core/errors";
import type { PodContext } from "../../../core/pod-context";
import { bootstrapRecord, type ClusterRecord, type Membership } from "../../../core/record";
import { swapRecord } from "../../../core/record-store";
import type { ConnectEtcd } from "../port";
import { clearAlarmsOfFormer } from "./alarms";
import { Checks, type Findings } from "./checks";
import { decideTakeOver, needsOldCluster, type TakeOverObservation } from "./decide-rollout";
import { Departure } from "./leave";
import { isOld } from "./member-list";
import { OldCluster } from "./old-cluster";
import { enterPhase } from "./phases";

const secondStep =
    "The new members serve beside the old ones. Point the clients' Service at them, and then set takeOver.removeOldMembers. Until then, keep the old members running, and their chart's hooks or operator stopped.";
const usersWait = "Users and roles of auth, the client Secret's included, are made only in that second step.";

export class EtcdTakeOver implements TakeOverRollout<EtcdSpec> {
    private readonly old: OldCluster;
    private readonly checks: Checks;
    private readonly departure: Departure;
    private closingNotes: string[] = [];
    private inspected = false;
    /** The volumes that each member has had in the record during this update. */
    private readonly volumes = new Map<string, Set<string>>();

    constructor(
        private readonly context: PodContext,
        connect: ConnectEtcd,
    ) {
        this.old = new OldCluster(context, connect);
        this.checks = new Checks(context, this.old);
        this.departure = new Departure(context, this.old);
    }

    get notes(): string[] {
        return [...this.checks.warnings, ...this.closingNotes];
    }

    async next(observed: RolloutObservation, spec: EtcdSpec, pods: MemberAddresses): Promise<RolloutStep | undefined> {
        const { record } = observed;
        const seen = {
            ...observed,
            joins: this.countJoins(record),
            spec,
            old: needsOldCluster(observed) ? await this.askOld(spec, record) : undefined,
        };
        const step = decideTakeOver(seen);
        switch (step.do) {
            case "check":
                return this.check(seen, pods, step.waiting);
            case "enter-phase":
                if (step.phase === "abandoned") await clearAlarmsOfFormer(this.old, { spec, known: record?.takeOver });
                return void (record && (await enterPhase(this.context, record, step.phase)));
            case "leave": {
                const reports = seen.members.flatMap(({ report }) => report ?? []);
                const why = record?.takeOver && (await this.departure.step(spec, record.takeOver, reports));
                return why ? { do: "wait", why } : undefined;
            }
            case "finish":
                await this.finish(seen);
                return step;
            default:
                return step;
        }
    }

    private countJoins(record: ClusterRecord | undefined): Record<string, number> {
        for (const [member, { volume }] of Object.entries(record?.memberships ?? {}))
            if (volume) this.volumes.set(member, (this.volumes.get(member) ?? new Set<string>()).add(volume));
        return Object.fromEntries([...this.volumes].map(([member, { size }]) => [member, size]));
    }

    private askOld(spec: EtcdSpec, record: ClusterRecord | undefined): Promise<TakeOverObservation["old"]> {
        return this.old.view({ spec, known: record?.takeOver }).then(
            ({ members }) => ({ ownListed: members.filter((entry) => !isOld(entry)).length }),
            (error: unknown) => ({ failure: messageOf(error) }),
        );
    }

    private async check(
        { spec, record }: TakeOverObservation,
        { peers, addresses }: MemberAddresses,
        waiting: RolloutStep | undefined,
    ): Promise<RolloutStep | undefined> {
        if (waiting && this.inspected) return waiting;
        const found = await this.checks.ofOldCluster(spec);
        if (typeof found === "string") return { do: "wait", why: found };
        this.inspected = true;
        if (waiting) return waiting;
        const members = this.context.members(spec, spec.replicas);
        const pods = members.map((member) => ({ member, address: addresses.get(member) ?? "" }));
        const why = await this.checks.ofNetwork(spec, found, peers, pods);
        if (why) return { do: "wait", why };
        await this.begin(spec, record, found);
        return undefined;
    }

    private async begin(spec: EtcdSpec, earlier: ClusterRecord | undefined, found: Findings): Promise<void> {
        const { context } = this;
        const joining = context
            .members(spec, spec.replicas)
            .map((member): [string, Membership] => [member, { phase: "joining" }]);
        const first = earlier ?? bootstrapRecord(context.randomUuid(), {}, spec, context.clock.now());
        // Another cluster has another history, and so none of the writes in the data that is set aside.
        const isOther = earlier && earlier.takeOver?.clusterId !== found.record.clusterId;
        const recoveries = isOther ? (first.recoveries ?? 0) + 1 : first.recoveries;
        const next = { ...first, memberships: Object.fromEntries(joining), recoveries, takeOver: found.record };
        if (!(await swapRecord(context, earlier, next))) return;
        const names = found.members.filter(isOld).map(({ name }) => name);
        await context.recordEvent("TakingOver", `The checks passed. The members join ${names.join(", ")}.`);
    }

    private async finish({ spec, record }: TakeOverObservation): Promise<void> {
        if (spec.takeOver?.abandon) {
            await this.checks.removeLeftProbe(spec);
            this.closingNotes = [
                "The take-over is abandoned, and no member runs. Remove the component, or remove takeOver.abandon to begin again.",
            ];
        } else if (record?.takeOver && isReversible(record.takeOver)) {
            this.closingNotes = spec.access ? [secondStep, usersWait] : [secondStep];
        }
    }
}
