import { connectEtcd } from "../adapters/etcd/grpc-client";
import { openSocketSession } from "../adapters/mysql/socket-session";
import type { MysqlJobCommand, MysqlSpec } from "../contract/mysql";
import { mysqlEngine } from "../engines/mysql";
import { mysqlBackup } from "../engines/mysql/backup";
import { shipLogs } from "../engines/mysql/backup/shipper";
import { backupSpec, runJobCommand } from "./wiring/job";

runJobCommand<MysqlSpec, MysqlJobCommand>(mysqlEngine(openSocketSession, connectEtcd), mysqlBackup(openSocketSession), {
    "ship-logs": { run: (context) => shipLogs(context, backupSpec()), endless: true },
});
