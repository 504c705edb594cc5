import { etcdContract, type EtcdSpec } from "../../contract/etcd";
import type { Engine } from "../../core/engine";
import { copyBytes } from "./copy-size";
import { etcdRollout } from "./decide";
import type { ConnectEtcd } from "./port";
import { holdsData, prepareEtcd } from "./prepare";
import { provisionByCertificate } from "./provision";
import { EtcdSupervisor } from "./supervisor";
import { reachOldCluster } from "./take-over/join";
import { probeRoutes } from "./take-over/probe";
import { EtcdTakeOver } from "./take-over/rollout";

export function etcdEngine(connect: ConnectEtcd): Engine<EtcdSpec> {
    return {
        ...etcdContract,
        holdsData,
        copyBytes,
        prepare: (preparation) => prepareEtcd(preparation, connect),
        supervise: (cache) => new EtcdSupervisor(cache, connect),
        beforeRestarts: (context, spec, addresses) => provisionByCertificate(context, spec, connect, addresses),
        rollout: etcdRollout,
        takeOver: {
            checkRoutes: (context) => probeRoutes(context, connect),
            reachOldCluster: (context, spec, record) => reachOldCluster(context, connect, spec, record),
            rollout: (context) => new EtcdTakeOver(context, connect),
        },
    };
}
