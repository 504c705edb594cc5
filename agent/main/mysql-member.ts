import { connectEtcd } from "../adapters/etcd/grpc-client";
import { openSocketSession } from "../adapters/mysql/socket-session";
import { mysqlEngine } from "../engines/mysql";
import { runMemberCommand } from "./wiring/member";

runMemberCommand(mysqlEngine(openSocketSession, connectEtcd));
