import type { EtcdDescription } from "../description";
import { run } from "../run";
import { etcdRecovery } from "./decide";
import { awaitOperator, certify } from "./operator";
import { prepareEtcd } from "./prepare";
import { EtcdSupervisor, holdsData } from "./supervisor";

run<EtcdDescription>(
    {
        name: "etcd",
        holdsData,
        prepare: prepareEtcd,
        supervise: (around) => new EtcdSupervisor(around),
        recovery: etcdRecovery,
        archiver: async () => (await import("./archive.js")).etcdArchiver,
    },
    { certify, "await-operator": awaitOperator },
);
