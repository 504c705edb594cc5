// The statements that steer Group Replication.
import { mysqlAccounts } from "../../contract/mysql";
import type { Session } from "./port";
import { literal } from "./sql";

const slowMs = 180_000;
/** The highest clone threshold, with which a member is cloned only when it must be. */
const never = "9223372036854775807";
/** How long a switchover waits for open transactions before it cuts them off. */
const switchoverSeconds = 1;

export class Group {
    constructor(
        private readonly session: Session,
        private readonly password: string,
    ) {}

    async join(seeds: string[], clone: boolean): Promise<void> {
        // A member with data replays what it missed, and is cloned only if no donor has those logs any more.
        await this.session.query(
            `SET GLOBAL group_replication_bootstrap_group = OFF, GLOBAL group_replication_group_seeds = ${literal(seeds.join(","))},
            GLOBAL group_replication_clone_threshold = ${clone ? 1 : never}`,
        );
        await this.start();
    }

    async bootstrap(): Promise<void> {
        await this.session.query("SET GLOBAL group_replication_bootstrap_group = ON");
        try {
            await this.start();
        } finally {
            await this.session.query("SET GLOBAL group_replication_bootstrap_group = OFF");
        }
    }

    async leave(): Promise<void> {
        await this.session.query("STOP GROUP_REPLICATION", slowMs);
    }

    async makePrimary(uuid: string): Promise<void> {
        await this.session.query(
            `SELECT group_replication_set_as_primary(${literal(uuid)}, ${switchoverSeconds})`,
            slowMs,
        );
    }

    async setWritable(writable: boolean): Promise<void> {
        // read_only = OFF also clears super_read_only, and super_read_only = ON also sets read_only.
        await this.session.query(writable ? "SET GLOBAL read_only = OFF" : "SET GLOBAL super_read_only = ON");
    }

    async setOpen(open: boolean): Promise<void> {
        await this.session.query(`SET GLOBAL offline_mode = ${open ? "OFF" : "ON"}`);
    }

    /** Ends clients' connections, so that their pools dial the Service again. */
    async disconnectClients(): Promise<number> {
        const spared = ["system user", "event_scheduler", "mysql.session", ...Object.values(mysqlAccounts)].map(
            literal,
        );
        const clients = await this.session.query<{ id: number }>(
            `SELECT ID AS id FROM performance_schema.processlist WHERE USER NOT IN (${spared.join(", ")}) AND HOST != 'localhost'`,
        );
        // A client may have left by itself since.
        for (const { id } of clients) await this.session.query(`KILL ${id}`).catch(() => undefined);
        return clients.length;
    }

    private async start(): Promise<void> {
        const credentials = `USER = ${literal(mysqlAccounts.replication)}, PASSWORD = ${literal(this.password)}`;
        await this.session.query(`START GROUP_REPLICATION ${credentials}`, slowMs);
    }
}
