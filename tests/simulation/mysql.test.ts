import { frozenSuccessor, restartWhileShrinking, twoLostVolumes } from "./directed-histories";
import { mysqlServers } from "./mysql/servers";
import { describeEngine } from "./suite";

describeEngine("MySQL", mysqlServers, 200, {
    "a new primary freezes before it has labelled the pods": frozenSuccessor,
    "the primary's sidecar restarts during a scale-down": restartWhileShrinking,
    "two members lose their volumes at once": twoLostVolumes,
});
