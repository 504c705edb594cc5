import type { Session } from "./port";

export const probeSeconds = 5;
const stallSeconds = 30;

export interface ConsensusReading {
    /** When the group last agreed on one of this member's messages. */
    agreedAt?: string;
    /** Even an idle member sends a message this often. */
    periodSeconds: number;
}

export async function readConsensus(session: Session): Promise<ConsensusReading> {
    const [row] = await session.query<{ agreedAt: string | null; periodSeconds: number }>(
        `SELECT @@group_replication_flow_control_period AS periodSeconds, (
            SELECT VARIABLE_VALUE FROM performance_schema.global_status
            WHERE VARIABLE_NAME = 'Gr_last_consensus_end_timestamp') AS agreedAt`,
        2000,
    );
    return { agreedAt: row?.agreedAt || undefined, periodSeconds: row?.periodSeconds ?? 1 };
}

/** Tells a stalled group from an idle one. It counts readings and not time, so a pod that was frozen sees no stall. */
export class ConsensusProbe {
    stalled = false;
    private last: string | undefined;
    private repeats = 0;

    /** `reading` is absent while the member does not serve. */
    record(reading: ConsensusReading | undefined): void {
        this.repeats = reading?.agreedAt !== undefined && reading.agreedAt === this.last ? this.repeats + 1 : 0;
        this.last = reading?.agreedAt;
        this.stalled = this.repeats * probeSeconds > stallSeconds + (reading?.periodSeconds ?? 0);
    }
}
