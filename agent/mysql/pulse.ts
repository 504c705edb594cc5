import type { Session } from "./session";

export const pulseSeconds = 5;
const patienceSeconds = 30;

export interface Beat {
    /** When the group last agreed on one of this member's messages. */
    agreedAt?: string;
    /** Even an idle member sends one this often. */
    periodSeconds: number;
}

export async function readBeat(session: Session): Promise<Beat> {
    const [row] = await session.query<{ agreedAt: string | null; periodSeconds: number }>(
        `SELECT @@group_replication_flow_control_period AS periodSeconds, (
            SELECT VARIABLE_VALUE FROM performance_schema.global_status
            WHERE VARIABLE_NAME = 'Gr_last_consensus_end_timestamp') AS agreedAt`,
        2000,
    );
    return { agreedAt: row?.agreedAt || undefined, periodSeconds: row?.periodSeconds ?? 1 };
}

/** Tells a group that agrees on nothing from one that is idle. It counts readings, so a pod that thaws sees no stall. */
export class Pulse {
    stalled = false;
    private last: string | undefined;
    private repeats = 0;

    /** `beat` is absent while the member does not serve. */
    note(beat: Beat | undefined): void {
        this.repeats = beat?.agreedAt !== undefined && beat.agreedAt === this.last ? this.repeats + 1 : 0;
        this.last = beat?.agreedAt;
        this.stalled = this.repeats * pulseSeconds > patienceSeconds + (beat?.periodSeconds ?? 0);
    }
}
