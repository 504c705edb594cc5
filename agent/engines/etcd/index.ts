import { etcdContract, type EtcdSpec } from "../../contract/etcd";
import type { Engine } from "../../core/engine";
import { copyBytes } from "./copy-size";
import { etcdRollout } from "./decide";
import type { ConnectEtcd } from "./port";
import { holdsData, prepareEtcd } from "./prepare";
import { provisionByCertificate } from "./provision";
import { EtcdSupervisor } from "./supervisor";

export function etcdEngine(connect: ConnectEtcd): Engine<EtcdSpec> {
    return {
        ...etcdContract,
        holdsData,
        copyBytes,
        prepare: prepareEtcd,
        supervise: (cache) => new EtcdSupervisor(cache, connect),
        beforeRestarts: (context, spec, addresses) => provisionByCertificate(context, spec, connect, addresses),
        rollout: etcdRollout,
    };
}
