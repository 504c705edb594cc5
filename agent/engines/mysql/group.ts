// The statements that steer Group Replication.
import { mysqlAccounts, mysqlPort } from "../../contract/mysql";
import { messageOf } from "../../core/errors";
import { errorNumberOf, isServerError, type Session, unlimitedMs } from "./port";
import { literal } from "./sql";

const slowMs = 180_000;
/** The error with which a complete clone ends, where mysqld cannot restart itself. */
const needsRestart = 3707;
/** The highest clone threshold, with which a member is cloned only when it must be. */
const never = "9223372036854775807";
/** How long a switchover waits for open transactions before it cuts them off. */
const switchoverSeconds = 1;

export class Group {
    constructor(private readonly session: Session) {}

    async join(seeds: string[], clone: boolean, password: string): Promise<void> {
        // A member with data replays what it missed, and is cloned only if no donor has those logs any more.
        await this.session.query(
            `SET GLOBAL group_replication_bootstrap_group = OFF, GLOBAL group_replication_group_seeds = ${literal(seeds.join(","))},
            GLOBAL group_replication_clone_threshold = ${clone ? 1 : never}`,
        );
        await this.start(password);
    }

    async bootstrap(password: string): Promise<void> {
        await this.session.query("SET GLOBAL group_replication_bootstrap_group = ON");
        try {
            await this.start(password);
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

    /** It can change only outside a group. */
    async setPreemptiveCollection(on: boolean): Promise<void> {
        const value = on ? "ON" : "OFF";
        await this.session.query(`SET GLOBAL group_replication_preemptive_garbage_collection = ${value}`);
    }

    async setWeight(weight: number): Promise<void> {
        await this.session.query(`SET GLOBAL group_replication_member_weight = ${weight}`).catch((error: unknown) => {
            // A member is ONLINE a second before its START has ended.
            if (!messageOf(error).includes("while START or STOP GROUP_REPLICATION")) throw error;
        });
    }

    /** Replaces the member's data with a copy of the donor's, after which mysqld stops. */
    async clone(donor: string, password: string): Promise<void> {
        await this.session.query(
            `SET GLOBAL clone_valid_donor_list = ${literal(`${donor}:${mysqlPort}`)}, GLOBAL clone_ssl_ca = @@ssl_ca`,
        );
        const source = `${literal(mysqlAccounts.replication)}@${literal(donor)}:${mysqlPort}`;
        // A clone drops the old tables, which super_read_only forbids. read_only and offline_mode stay on.
        await this.session.query("SET GLOBAL super_read_only = OFF");
        await this.session
            .query(`CLONE INSTANCE FROM ${source} IDENTIFIED BY ${literal(password)} REQUIRE SSL`, unlimitedMs)
            .catch(async (error: unknown) => {
                if (!isServerError(error) || errorNumberOf(error) === needsRestart) return;
                await this.setWritable(false);
                throw error;
            });
    }

    private async start(password: string): Promise<void> {
        const credentials = `USER = ${literal(mysqlAccounts.replication)}, PASSWORD = ${literal(password)}`;
        await this.session.query(`START GROUP_REPLICATION ${credentials}`, slowMs);
    }
}
