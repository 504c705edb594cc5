import { connectEtcd } from "../adapters/etcd/grpc-client";
import { etcdEngine } from "../engines/etcd";
import { runMemberCommand } from "./wiring/member";

runMemberCommand(etcdEngine(connectEtcd));
