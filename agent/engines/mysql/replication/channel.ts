// The statements that steer the primary's replication channel from the source.
import { settingOf } from "../../../contract/mysql";
import { errorNumberOf, type Login, type Session, unlimitedMs } from "../port";
import { settingLiteral } from "../settings";
import { literal } from "../sql";
import { channelName } from "./source";

const forChannel = `FOR CHANNEL ${literal(channelName)}`;
const noSuchChannel = 3074;
const sizeLimit = "group_replication_transaction_size_limit";

export interface ChannelState {
    receiver: "ON" | "OFF" | "CONNECTING";
    applies: boolean;
    sourceUuid: string;
    received: string;
    receiverError: string;
    applierError: string;
    /** The age of the oldest transaction that is being applied, by the source's clock. */
    applyingSeconds: number;
    /** Whether the group would refuse a large transaction of the source's. */
    limitsSize: boolean;
}

export class Channel {
    constructor(private readonly session: Session) {}

    async read(): Promise<ChannelState | undefined> {
        const [row] = await this.session.query<ChannelState>(
            `SELECT c.SERVICE_STATE AS receiver, a.SERVICE_STATE = 'ON' AS applies, SOURCE_UUID AS sourceUuid,
                RECEIVED_TRANSACTION_SET AS received, c.LAST_ERROR_MESSAGE AS receiverError,
                COALESCE(NULLIF(w.message, ''), o.LAST_ERROR_MESSAGE, '') AS applierError,
                COALESCE(w.seconds, 0) AS applyingSeconds, @@${sizeLimit} != 0 AS limitsSize
            FROM performance_schema.replication_connection_status AS c
            JOIN performance_schema.replication_applier_status AS a USING (CHANNEL_NAME)
            LEFT JOIN performance_schema.replication_applier_status_by_coordinator AS o USING (CHANNEL_NAME)
            LEFT JOIN (
                SELECT CHANNEL_NAME, MAX(LAST_ERROR_MESSAGE) AS message, MAX(IF(APPLYING_TRANSACTION = '', 0,
                    TIMESTAMPDIFF(SECOND, APPLYING_TRANSACTION_IMMEDIATE_COMMIT_TIMESTAMP, NOW(6)))) AS seconds
                FROM performance_schema.replication_applier_status_by_worker GROUP BY CHANNEL_NAME) AS w USING (CHANNEL_NAME)
            WHERE CHANNEL_NAME = ${literal(channelName)}`,
        );
        return row && { ...row, applies: Boolean(row.applies), limitsSize: Boolean(row.limitsSize) };
    }

    /** `caFile` holds the CA that the source's certificate must lead to. */
    async create({ host, port }: Login, tls: boolean, caFile: string | undefined): Promise<void> {
        const options = {
            SOURCE_HOST: literal(host),
            SOURCE_PORT: port,
            SOURCE_AUTO_POSITION: 1,
            SOURCE_SSL: Number(tls),
            SOURCE_SSL_CA: literal(caFile ?? ""),
            GET_SOURCE_PUBLIC_KEY: Number(!tls),
            // The sidecar connects again, once it has seen that the name still leads to the same data.
            SOURCE_RETRY_COUNT: 1,
            SOURCE_CONNECT_RETRY: 1,
            // Group Replication would refuse the rows of a table without a key that the source creates later.
            REQUIRE_TABLE_PRIMARY_KEY_CHECK: "GENERATE",
        };
        const clauses = Object.entries(options).map(([name, value]) => `${name} = ${value}`);
        await this.session.query(`CHANGE REPLICATION SOURCE TO ${clauses.join(", ")} ${forChannel}`);
        // This leaves out a managed service's own tables, and every statement for accounts.
        await this.session.query(`CHANGE REPLICATION FILTER REPLICATE_WILD_IGNORE_TABLE = ('mysql.%') ${forChannel}`);
    }

    /** A password that is given here is not stored, and so is in no clone or backup. */
    async startReceiver({ user, password }: Login): Promise<void> {
        await this.session.query(
            `START REPLICA IO_THREAD USER = ${literal(user)} PASSWORD = ${literal(password)} ${forChannel}`,
        );
    }

    async startApplier(): Promise<void> {
        await this.session.query(`START REPLICA SQL_THREAD ${forChannel}`);
    }

    stop(thread: "IO_THREAD" | "SQL_THREAD"): Promise<void> {
        return this.ifPresent(`STOP REPLICA ${thread} ${forChannel}`);
    }

    async remove(): Promise<void> {
        await this.ifPresent(`STOP REPLICA ${forChannel}`);
        await this.ifPresent(`RESET REPLICA ALL ${forChannel}`);
    }

    /** 0 is no limit. */
    async setSizeLimit(bytes: number): Promise<void> {
        await this.session.query(`SET GLOBAL ${sizeLimit} = ${bytes}`);
    }

    async restoreSizeLimit(settings: Record<string, string>): Promise<void> {
        await this.session.query(`SET GLOBAL ${sizeLimit} = ${settingLiteral(settingOf(settings, sizeLimit))}`);
    }

    private async ifPresent(statement: string): Promise<void> {
        await this.session.query(statement, unlimitedMs).catch((error: unknown) => {
            if (errorNumberOf(error) !== noSuchChannel) throw error;
        });
    }
}
