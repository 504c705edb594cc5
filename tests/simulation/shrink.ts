import type { Event, History } from "./history";

function* simplerThan(history: History): Generator<History> {
    const { events } = history;
    const withEvents = (others: Event[]): History => ({ ...history, events: others });
    for (let length = events.length; length >= 1; length >>= 1) {
        for (let start = 0; start + length <= events.length; start++) yield withEvents(events.toSpliced(start, length));
    }
    for (const [index, event] of events.entries()) {
        if (event.do !== "run") continue;
        for (let rounds = 1; rounds < event.rounds; rounds++)
            yield withEvents(events.with(index, { ...event, rounds }));
    }
}

/** A history that still fails, and from which neither an event nor a round can be taken. */
export async function shrink(history: History, fails: (candidate: History) => Promise<boolean>): Promise<History> {
    for (const candidate of simplerThan(history)) if (await fails(candidate)) return shrink(candidate, fails);
    return history;
}
