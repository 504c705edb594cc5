import type { MysqlSpec } from "../../../agent/contract/mysql";
import { addressOf } from "../../../agent/contract/replication";

const follows = ({ replicateFrom }: MysqlSpec): boolean => replicateFrom !== undefined && !replicateFrom.promote;

/** What a preview says of a change to `replicateFrom`. */
export function replicationWarnings(before: MysqlSpec, after: MysqlSpec): string[] {
    if (!after.replicateFrom) return [];
    const address = addressOf(after.replicateFrom.source);
    if (follows(after))
        return follows(before)
            ? []
            : [`Unless it follows already, the cluster stops taking writes, and follows ${address}.`];
    const token = after.triggers.forcePromotion;
    if (!token || token === before.triggers.forcePromotion) return [];
    return [
        `triggers.forcePromotion opens the cluster for writes whatever the state of ${address}. Transactions that have not arrived from there are lost, and if that server still takes writes, there will be two.`,
    ];
}
