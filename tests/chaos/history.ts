// Judges what the clients were told against what the members hold.
import type { Tally } from "../../sandbox/load/loop";

export function judge(tallies: Pick<Tally, "acknowledged" | "receipts">[], stored: Record<string, string[]>) {
    const acknowledged = tallies.flatMap((tally) => tally.acknowledged);
    const receipts = tallies.flatMap((tally) => tally.receipts);
    const problems: string[] = [];
    const lost = new Set<number>();
    for (const [member, numbers] of Object.entries(stored)) {
        const present = new Set(numbers.map(Number));
        const missing = acknowledged.filter((number) => !present.has(number));
        for (const number of missing) lost.add(number);
        if (missing.length > 0)
            problems.push(`${member} lacks ${missing.length} acknowledged writes, the first being ${missing[0]}`);
    }
    const clusters = new Set(receipts.map(([cluster]) => cluster));
    if (clusters.size > 1) problems.push(`several clusters committed: ${[...clusters].join(", ")}`);
    // Two primaries would each give the next place in the history to a write of their own.
    const twice = receipts.length - new Set(receipts.map(([, position]) => position)).size;
    if (twice > 0) problems.push(`${twice} places in the history were given to two writes`);
    if (acknowledged.length === 0) problems.push("no write was acknowledged");
    return { acknowledged: acknowledged.length, lost: lost.size, problems };
}
