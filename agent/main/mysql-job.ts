import { connectEtcd } from "../adapters/etcd/grpc-client";
import { openScriptSession } from "../adapters/mysql/script-session";
import { openSession } from "../adapters/mysql/session";
import type { MysqlJobCommand, MysqlSpec } from "../contract/mysql";
import { mysqlEngine } from "../engines/mysql";
import { mysqlBackup } from "../engines/mysql/backup";
import { shipLogs } from "../engines/mysql/backup/shipper";
import { mysqlReplication } from "../engines/mysql/replication/job";
import { withSources } from "../engines/mysql/replication/job/first-data";
import { backupSpec, runJobCommand } from "./wiring/job";

runJobCommand<MysqlSpec, MysqlJobCommand>(
    { ...mysqlEngine(openSession, connectEtcd), replication: mysqlReplication(openSession) },
    withSources(mysqlBackup(openSession, openScriptSession), openSession, openScriptSession),
    {
        "ship-logs": { run: (context) => shipLogs(context, backupSpec()), endless: true },
    },
);
