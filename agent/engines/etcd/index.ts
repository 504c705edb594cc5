import { etcdContract, type EtcdSpec } from "../../contract/etcd";
import type { Engine } from "../../core/engine";
import type { PodContext } from "../../core/pod-context";
import { copyBytes } from "./copy-size";
import { etcdRollout } from "./decide";
import type { ConnectEtcd } from "./port";
import { holdsData, prepareEtcd } from "./prepare";
import { provisionByCertificate } from "./provision";
import { EtcdSupervisor } from "./supervisor";
import { keepingAccess, OldCluster } from "./take-over/old-cluster";
import { probeRoutes } from "./take-over/probe";
import { EtcdTakeOver } from "./take-over/rollout";

export function etcdEngine(connect: ConnectEtcd): Engine<EtcdSpec> {
    // An init container may wait long for its turn to join, and each new connection costs the old cluster a login.
    let old: OldCluster | undefined;
    const oldCluster = (context: PodContext): OldCluster =>
        (old ??= new OldCluster(context, connect, keepingAccess(context)));
    return {
        ...etcdContract,
        holdsData,
        copyBytes,
        prepare: (preparation) => prepareEtcd(preparation, oldCluster(preparation.context)),
        supervise: (cache) => new EtcdSupervisor(cache, connect),
        beforeRestarts: (context, spec, addresses) => provisionByCertificate(context, spec, connect, addresses),
        rollout: etcdRollout,
        takeOver: {
            checkRoutes: (context) => probeRoutes(context, oldCluster(context)),
            reachOldCluster: async (context, spec, { takeOver }) =>
                void (await oldCluster(context).view({ spec, known: takeOver })),
            rollout: (context) => new EtcdTakeOver(context, connect),
        },
    };
}
