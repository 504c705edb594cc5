// What is simulated for each engine, besides the random histories.
import {
    abandonedAbsentee,
    crashAfterLoss,
    frozenSuccessor,
    largeAndFragmented,
    restartWhileShrinking,
    returnAfterRecovery,
    returnOfAbsentee,
    twoLostVolumes,
    updateWhileFragmented,
} from "./directed-histories";
import { etcdServers } from "./etcd/servers";
import { hibernationSituations } from "./hibernation-histories";
import { type History, lastingHistoryOf } from "./history";
import { lostNodeSituations } from "./lost-node-histories";
import { mysqlServers } from "./mysql/servers";
import type { Engine } from "./simulate";
import { takeOverAmongFaults, takeOverSituations } from "./take-over-histories";

export type Histories = (seed: number) => History;

export interface Simulated {
    name: string;
    engine: Engine;
    /** The random histories, if not the usual ones. */
    random?: Histories;
    situations: Record<string, Histories>;
}

/** A directed history varies less than a random one, so it gets only a share of the seeds. */
export const seedsPerDirected = 20;

export const etcd: Simulated = {
    name: "etcd",
    engine: etcdServers,
    situations: {
        "an update meets a defragmentation": updateWhileFragmented,
        "a member returns after a recovery": returnAfterRecovery,
        "faults stay": lastingHistoryOf,
        "members restart in order to defragment": largeAndFragmented,
        "two members lose their volumes at once": twoLostVolumes,
        ...lostNodeSituations,
        ...hibernationSituations,
    },
};

export const etcdTakeOver: Simulated = {
    name: "etcd that takes over another",
    engine: etcdServers,
    random: takeOverAmongFaults,
    situations: takeOverSituations,
};

export const mysql: Simulated = {
    name: "MySQL",
    engine: mysqlServers,
    situations: {
        "a new primary freezes before it has labelled the pods": frozenSuccessor,
        "the primary's sidecar restarts during a scale-down": restartWhileShrinking,
        "faults stay": lastingHistoryOf,
        "a member crashes while another is gone for good": crashAfterLoss,
        "a member returns that was recorded as behind": returnOfAbsentee,
        "the others start a group without a member that is still in the old one": abandonedAbsentee,
        "two members lose their volumes at once": twoLostVolumes,
        ...lostNodeSituations,
        ...hibernationSituations,
    },
};
