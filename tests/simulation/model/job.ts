// Follows agent/rollout/apply.ts, observe.ts and act.ts.
import type { MemberObservation, RolloutObservation, RolloutStep } from "../../../agent/core/decide/rollout-steps";
import { bootstrapRecord, type ClusterRecord, recoveryRecord, withMembership } from "../../../agent/core/record";
import { checkFounding, checkRolloutStep } from "./invariants";
import { emptyLog, sharedPart } from "./log";
import { type Pass, Process } from "./process";
import { handOver } from "./sidecar";
import type { Member, World } from "./world";

class Job {
    private readonly since = new Map<string, number>();
    private provisioned = false;

    constructor(private readonly world: World) {}

    *pass(): Pass {
        const { world } = this;
        const { spec, template, scale, record } = world;
        if (!world.apiUp) return;
        yield;
        if (!world.apiUp) return;
        const members = world.members.map((member) => this.observe(member));
        const seen: RolloutObservation = {
            spec,
            record,
            scale,
            podRevision: template.revision,
            claimTemplate: spec.storage,
            members,
            trust: "",
            outageSeconds: this.secondsOf("outage", !members.some(({ report }) => report?.leader && report.serving)),
            provisioned: this.provisioned,
        };
        const step = world.rules.decideRollout(seen, world.engine.recovery);
        if (record === world.record) checkRolloutStep(world, step);
        if (step.do === "wait") return void (world.awaited = step.why);
        yield;
        if (!world.apiUp) return;
        this.act(seen, step);
        this.provisioned = step.do === "provision";
    }

    private secondsOf(condition: string, holds: boolean): number {
        if (!holds) this.since.delete(condition);
        else if (!this.since.has(condition)) this.since.set(condition, this.world.seconds);
        return this.world.seconds - (this.since.get(condition) ?? this.world.seconds);
    }

    private observe(member: Member): MemberObservation {
        const pod = member.pod?.facts;
        return {
            name: member.name,
            pod,
            report: this.world.report(undefined, member),
            volumeInfo: member.volumeInfo,
            claim: member.claimed ? { bound: true, bytes: this.world.spec.storage.bytes } : undefined,
            unreadySeconds: pod ? this.secondsOf(pod.uid, !pod.ready) : 0,
            faultSeconds: pod?.fault || pod?.ready ? this.secondsOf(`fault ${pod.uid}`, !pod.ready) : 0,
            aloneSeconds: 0,
        };
    }

    private act({ spec, record, members }: RolloutObservation, step: Exclude<RolloutStep, { do: "wait" }>): unknown {
        const { world } = this;
        const tell = (): true => (
            world.tell(`job: ${JSON.stringify(step.do === "restore-record" ? step.do : step)}`),
            true
        );
        const change = (next: ClusterRecord): boolean => world.swapRecord(record, next) && tell();
        const answers = (name: string): boolean => world.report(undefined, world.member(name)) !== undefined;
        switch (step.do) {
            case "finish":
            case "fail":
                world.verdict = step.do === "finish" ? "succeeded" : "failed";
                world.job = undefined;
                return tell();
            case "scale":
                world.scale = step.to;
                return tell();
            case "restore-record":
                return change(step.record);
            case "record":
                return change({ ...record!, ...step.change });
            case "prepare-upgrade":
                return answers(step.through) && change({ ...record!, upgradingTo: spec.version });
            case "add-membership":
                return change(withMembership(record!, step.member, { phase: "joining" }));
            case "remove-membership":
                return change({
                    ...withMembership(record!, step.member, undefined),
                    leaving: record!.memberships[step.member]?.volume,
                });
            case "recover":
                return (
                    change(recoveryRecord(record!, step.keep, spec.triggers.recover)) && this.giveUpAllBut(step.keep)
                );
            case "bootstrap-again": {
                const isMember = members.filter(({ name }) => record!.memberships[name]);
                const initialMembers = Object.fromEntries(
                    isMember.map(({ name, volumeInfo }) => [name, volumeInfo?.volume ?? ""]),
                );
                if (!change(bootstrapRecord(record!.id, initialMembers, spec, new Date(0)))) return;
                world.acknowledged = emptyLog;
                return checkFounding(
                    world,
                    isMember.map(({ name }) => world.member(name)),
                );
            }
            case "replace-pod":
            case "restart": {
                if (step.do === "replace-pod") this.since.delete("outage");
                const [member, observed] = [
                    world.member(step.member),
                    members.find(({ name }) => name === step.member),
                ];
                return member.pod?.facts.uid === observed?.pod?.uid && world.deletePod(member, `job: ${step.do}`);
            }
            case "transfer-leadership":
                return answers(step.from) && handOver(world, world.member(step.from), step.to);
            case "remove-from-list":
                return (
                    answers(step.through) && world.engine.expel(world.member(step.through), world.member(step.member))
                );
            case "provision":
                return world.changes++;
            default:
                throw new Error(`The model gives no cause for the step ${step.do}.`);
        }
    }

    /** An explicit recovery promises no more than the data of the member that it starts from. */
    private giveUpAllBut(keep: string[]): void {
        const { world } = this;
        for (const { name, marker } of world.members) if (!keep.includes(name)) world.abandoned.add(marker?.volume);
        world.acknowledged = sharedPart(world.acknowledged, world.member(keep[0]!).data?.log ?? emptyLog);
    }
}

export function startJob(world: World): void {
    const job = new Job(world);
    world.job = new Process("job", () => job.pass());
    world.verdict = undefined;
}
