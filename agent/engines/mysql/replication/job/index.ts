// The update Job's part in `replicateFrom`.
import type { MysqlSpec } from "../../../../contract/mysql";
import type { Replication } from "../../../../core/engine";
import type { OpenSession } from "../../port";
import { awaitCatchUp, checkFollowing } from "./following";
import { Promotion } from "./promotion";

export const mysqlReplication = (openSession: OpenSession): Replication<MysqlSpec> => ({
    checkFollowing: (update) => checkFollowing(update, openSession),
    awaitCatchUp: (update) => awaitCatchUp(update, openSession),
    preparePromotion: (update, forced) => new Promotion(update, openSession, forced).prepare(),
});
