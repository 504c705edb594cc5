// A MySQL sidecar's duties that run beside its loop, so that none of them can delay a failover.
import { installed } from "../certificates/credentials";
import type { MysqlDescription } from "../description";
import type { Neighbourhood } from "../member/neighbourhood";
import { repeat } from "../timing";
import { type PublishedRole, Publisher } from "./discovery";
import { Pulse, pulseSeconds, readBeat } from "./pulse";
import { readLagSeconds } from "./server";
import { Session } from "./session";

/** What the loop last found. */
export interface Finding {
    /** Whether mysqld answered. */
    up: boolean;
    serving: boolean;
    role?: PublishedRole;
}

export class Chores {
    readonly pulse = new Pulse();
    lagSeconds = 0;

    constructor(around: Neighbourhood<MysqlDescription>, found: () => Finding) {
        const session = new Session();
        // Unknown at first: this process may have been restarted between a renewal and its reload.
        let loaded = "";
        repeat("reload certificates and measure lag", async () => {
            const present = JSON.stringify(installed("server"));
            if (found().up && present !== loaded) {
                await session.query("ALTER INSTANCE RELOAD TLS");
                loaded = present;
            }
            const { serving, role } = found();
            this.lagSeconds = serving && role !== "primary" ? await readLagSeconds(session) : 0;
            return 1000;
        });
        repeat("take the group's pulse", async () => {
            this.pulse.note(found().serving ? await readBeat(session) : undefined);
            return pulseSeconds * 1000;
        });
        const publisher = new Publisher(around);
        repeat("publish this member in etcd", async () => {
            await publisher.publish(found().role);
            return around.description.discovery ? 250 : 2000;
        });
    }
}
