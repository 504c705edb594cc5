import { connectEtcd } from "../adapters/etcd/grpc-client";
import type { EtcdJobCommand, EtcdSpec } from "../contract/etcd";
import { type TlsSpec, tlsVariable } from "../contract/spec";
import { etcdEngine } from "../engines/etcd";
import { etcdBackup } from "../engines/etcd/backup";
import { awaitOperator, certify } from "../engines/etcd/operator";
import { runJobCommand } from "./wiring/job";
import { variable } from "./wiring/run";

runJobCommand<EtcdSpec, EtcdJobCommand>(etcdEngine(connectEtcd), etcdBackup(connectEtcd), {
    certify: { run: (context) => certify(context, JSON.parse(variable(tlsVariable)) as TlsSpec) },
    "await-operator": { run: (context, [timeoutSeconds]) => awaitOperator(context, Number(timeoutSeconds)) },
});
