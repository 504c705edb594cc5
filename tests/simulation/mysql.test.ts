import {
    abandonedAbsentee,
    crashAfterLoss,
    frozenSuccessor,
    restartWhileShrinking,
    returnOfAbsentee,
    twoLostVolumes,
} from "./directed-histories";
import { lastingHistoryOf } from "./history";
import { lostNodeSituations } from "./lost-node-histories";
import { mysqlServers } from "./mysql/servers";
import { describeEngine } from "./suite";

describeEngine("MySQL", mysqlServers, 200, {
    "a new primary freezes before it has labelled the pods": frozenSuccessor,
    "the primary's sidecar restarts during a scale-down": restartWhileShrinking,
    "faults stay": lastingHistoryOf,
    "a member crashes while another is gone for good": crashAfterLoss,
    "a member returns that was recorded as behind": returnOfAbsentee,
    "the others start a group without a member that is still in the old one": abandonedAbsentee,
    "two members lose their volumes at once": twoLostVolumes,
    ...lostNodeSituations,
});
