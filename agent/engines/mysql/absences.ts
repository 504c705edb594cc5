// A restart of the group waits for every member that may hold writes which the others lack. The primary records that
// an absent member is behind, so that no restart waits for it. That is safe because only a member that is established
// takes writes, and only once the record has confirmed that since it last joined.
import { join } from "node:path";
import type { MysqlSpec } from "../../contract/mysql";
import { paths } from "../../contract/paths";
import type { ClusterCache } from "../../core/cluster-cache";
import { includesMajority, type Membership, servesAsMajority, votersOf, withMembership } from "../../core/record";
import { swapRecord } from "../../core/record-store";
import type { Report } from "../../core/report";
import { Stopwatch } from "../../core/timing";
import { groupToKeep } from "./groups";
import { membersIn, type ServerState } from "./server";

/** Longer than a member that was frozen or cut off goes on believing in its old view of the group. */
const absenceSeconds = 10;

/** Present from a join until the record confirms it, so that a sidecar which restarts meanwhile does not forget. */
const unconfirmedFile = join(paths.run, "join-unconfirmed");

/** Whether a majority of the voters is established, serves, and is in a group without that member. */
export function majorityLacks(member: string, memberships: Record<string, Membership>, reports: Report[]): boolean {
    const witnesses = reports.filter(({ memberList }) => memberList?.includes(member) === false);
    return servesAsMajority(witnesses, memberships);
}

/** Whether a peer serves in a group that has a majority of the voters, and not this member. */
export function isExpelled(self: string, memberships: Record<string, Membership>, reports: Report[]): boolean {
    const voters = votersOf(memberships);
    return reports.some(
        ({ serving, memberList = [] }) => serving && !memberList.includes(self) && includesMajority(memberList, voters),
    );
}

/** For a read-only primary. `reports` has its own too. */
export function reasonToLeave(
    self: string,
    memberships: Record<string, Membership>,
    reports: Report[],
): string | undefined {
    if (majorityLacks(self, memberships, reports)) return "a majority of the members serves in another group";
    const own = reports.find(({ member }) => member === self);
    // Without its own GTID set it cannot tell that the other group has all that it has.
    if (!own?.serving || own.position === undefined) return undefined;
    const kept = groupToKeep(reports, memberships);
    return kept && !kept.includes(self) ? `it is to join the other group, of ${kept.join(", ")}` : undefined;
}

export class Absences {
    unconfirmed: boolean;
    private joins = 0;
    /** Starts anew with each change of the record. */
    private stopwatch: Stopwatch;
    private readonly readOnly: Stopwatch;
    private serial: number | undefined;

    constructor(private readonly cache: ClusterCache<MysqlSpec>) {
        this.unconfirmed = cache.context.disk.exists(unconfirmedFile);
        this.stopwatch = new Stopwatch(cache.context.clock);
        this.readOnly = new Stopwatch(cache.context.clock);
    }

    /** Called before each attempt to join. */
    noteJoin(): void {
        this.joins++;
        this.unconfirmed = true;
        this.cache.context.disk.replace(unconfirmedFile, "");
    }

    /** `server` is absent unless this member serves. */
    async reconcile(server: ServerState | undefined): Promise<void> {
        if (server && this.unconfirmed) return this.confirm();
        await this.recordAbsentee(server?.primary && server.writable ? server : undefined);
        await this.leaveAbandonedGroup(server?.primary === true && !server.writable);
    }

    /** The others may have started a new group without waiting for this member, while it was still in the old one. */
    private async leaveAbandonedGroup(isReadOnlyPrimary: boolean): Promise<void> {
        const { cache } = this;
        if (this.readOnly.seconds("read-only", isReadOnlyPrimary) < absenceSeconds) return;
        const reports = await cache.reports([cache.self, ...cache.others]);
        const why = reasonToLeave(cache.self, cache.record.memberships, reports);
        if (why) await cache.restartPod(why);
    }

    /** The swap changes only the serial. That fails the swap of a primary which still takes this member for absent. */
    private async confirm(): Promise<void> {
        const { context, record, membership } = this.cache;
        const { joins } = this;
        if (membership?.phase !== "established" || !(await swapRecord(context, record, record))) return;
        if (joins !== this.joins) return;
        context.disk.remove(unconfirmedFile);
        this.unconfirmed = false;
    }

    private async recordAbsentee(primary: ServerState | undefined): Promise<void> {
        const { cache } = this;
        const { context, record } = cache;
        // A change of the record may be the absentee's confirmation, so the absence must have lasted since then.
        if (record.serial !== this.serial)
            [this.serial, this.stopwatch] = [record.serial, new Stopwatch(context.clock)];
        const [absentee] = Object.entries(record.memberships).filter(([member, { phase }]) => {
            const absent = phase === "established" && primary?.view.every(({ name }) => name !== member) === true;
            return this.stopwatch.seconds(member, absent) >= absenceSeconds;
        });
        if (!absentee) return;
        const [member, membership] = absentee;
        if (!majorityLacks(member, record.memberships, await cache.reports(membersIn(primary, "ONLINE")))) return;
        if (await swapRecord(context, record, withMembership(record, member, { ...membership, phase: "behind" })))
            await context.recordEvent("MemberBehind", `${member} is out of the group, so no restart will wait for it.`);
    }
}
