// Where a proxy sends its clients, from what the members' sidecars say. A wrong choice costs time and never data, since
// only the group's primary can commit.
import type { RoleAnswer } from "../../../contract/mysql-proxy";

export interface Routes {
    /** The member that gets new connections for writes. With none, they are held. */
    primary?: string;
    /** The members that get new connections for reads. */
    readers: string[];
    /** The members that the group has lost, whose readers would wait in vain. */
    gone: string[];
}

export interface ProxyObservation {
    /** By member. Undefined for one that is silent. */
    answers: Map<string, RoleAnswer | undefined>;
    /** Absent in a sidecar that has just started. */
    before?: Routes;
}

function primaryOf({ answers, before }: ProxyObservation): string | undefined {
    const votes = (member: string): number =>
        [...answers.values()].filter((each) => each?.group?.primary === member).length;
    const claimants = [...answers.keys()].filter((member) => answers.get(member)?.takes === "writes");
    // A sidecar that hangs or restarts is no reason to leave a mysqld that its group still follows.
    const silent = [...answers.keys()].filter(
        (member) => !answers.get(member) && votes(member) > 0 && (!before || before.primary === member),
    );
    // A frozen mysqld's sidecar still claims the role when its successor does.
    const [first, second] = (claimants.length > 0 ? claimants : silent).toSorted((a, b) => votes(b) - votes(a));
    return first !== undefined && second !== undefined && votes(first) === votes(second) ? undefined : first;
}

/** Undefined while nothing is known. */
export function decideRoutes(seen: ProxyObservation): Routes | undefined {
    const { answers, before } = seen;
    const members = [...answers.keys()];
    const isHeard = members.some((member) => answers.get(member));
    // With every sidecar silent the servers may well be sound.
    if (!isHeard && !before) return undefined;
    const known = (member: string | undefined): string | undefined => members.find((each) => each === member);
    const primary = isHeard ? primaryOf(seen) : known(before?.primary);
    const groups = members.flatMap((member) => answers.get(member)?.group ?? []);
    const gone =
        groups.length > 0 ? members.filter((member) => !groups.some(({ online }) => online.includes(member))) : [];
    const offered = members.filter((member) => answers.get(member)?.takes === "reads");
    const kept = (before?.readers ?? []).filter(
        (member) => known(member) && !answers.get(member) && !gone.includes(member) && member !== primary,
    );
    return {
        primary,
        readers: offered.length > 0 ? offered : kept,
        gone,
    };
}
