import { connectEtcd } from "../adapters/etcd/grpc-client";
import { openSession } from "../adapters/mysql/session";
import { mysqlEngine } from "../engines/mysql";
import { runMemberCommand } from "./wiring/member";

runMemberCommand(mysqlEngine(openSession, connectEtcd));
