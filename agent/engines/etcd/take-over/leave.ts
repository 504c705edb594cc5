// Takes the cluster's own members off the old cluster's member list: for the update's Job, and for sidecars in a destroy.
import type { EtcdSpec } from "../../../contract/etcd";
import type { TakeOverRecord } from "../../../contract/take-over";
import { messageOf } from "../../../core/errors";
import type { PodContext } from "../../../core/pod-context";
import { readRecord } from "../../../core/record-store";
import type { Report } from "../../../core/report";
import { Stopwatch } from "../../../core/timing";
import { clearAlarmsOfFormer } from "./alarms";
import { decideLeave, type Listed } from "./decide-leave";
import { isOld, ownerOf } from "./member-list";
import type { OldCluster } from "./old-cluster";

export class Departure {
    private readonly stopwatch: Stopwatch;

    constructor(
        private readonly context: PodContext,
        private readonly old: OldCluster,
    ) {
        this.stopwatch = new Stopwatch(context.clock);
    }

    /** Takes one step. Returns what it does or waits for, or undefined once no member is listed. */
    async step(spec: EtcdSpec, known: TakeOverRecord, reports: Report[]): Promise<string | undefined> {
        const { context, old } = this;
        const { members, status } = await old.view({ spec, known });
        const listed = await Promise.all(
            members.map(async (entry): Promise<Listed> => {
                const name = ownerOf(context, spec, entry) ?? entry.name;
                const serving = isOld(entry)
                    ? await old.member({ spec, known }, entry).then(
                          (own) => own.status.leader !== "0",
                          () => false,
                      )
                    : reports.some((report) => report.member === name && report.serving);
                const { id, isLearner: learner } = entry;
                return { id, name, old: isOld(entry), learner, serving, leader: id === status.leader };
            }),
        );
        const own = listed.filter((member) => !member.old);
        const step = decideLeave(
            listed,
            this.stopwatch.seconds(
                "leading",
                own.every(({ leader }) => leader),
            ),
        );
        if (step.do !== "remove") return step.do === "wait" ? step.why : undefined;
        // The record is read after the list, so that the entry cannot be one of a take-over that has begun again.
        if ((await readRecord(context))?.takeOver?.phase !== "abandoning") return "the take-over goes on";
        // The endpoints may lead to the very member that goes, which then could not answer.
        const through = members.find(({ id }) => listed.some((each) => each.id === id && each.old && each.serving));
        const { etcd } = await (through ? old.member({ spec, known }, through) : old.view({ spec, known }));
        await etcd.call("Cluster/MemberRemove", { id: step.member.id }, 2000);
        await context.recordEvent("MemberRemoved", `Removed ${step.member.name} from the old cluster's member list.`);
        await clearAlarmsOfFormer(old, { spec, known }).catch((error: unknown) => context.log(messageOf(error)));
        return `${step.member.name} has left the old cluster`;
    }
}
