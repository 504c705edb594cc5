// A restart of the group does not wait for a member that is behind. If that member is still in the old group, and others
// join it there, the members are in two groups, and neither may have a majority.
import type { Membership } from "../../core/record";
import type { Report } from "../../core/report";
import { countOf } from "./gtids";

/** The members of the group that all are to join: the one with the most transactions, and then with the most members. */
export function groupToKeep(reports: Report[], memberships: Record<string, Membership>): string[] | undefined {
    return reports
        .filter(({ member, serving, volume }) => serving && memberships[member]?.volume === volume)
        .map(({ position = "", memberList = [] }) => ({ count: countOf(position), members: memberList.toSorted() }))
        .filter(({ members }) => members.length > 0)
        .toSorted(
            (a, b) =>
                b.count - a.count ||
                b.members.length - a.members.length ||
                a.members.join().localeCompare(b.members.join()),
        )[0]?.members;
}
