import type { MysqlDescription } from "../description";
import { run } from "../run";
import { mysqlRecovery } from "./decide";
import { holdsData, prepareMysql } from "./prepare";
import { MysqlSupervisor } from "./supervisor";

run<MysqlDescription>(
    {
        name: "mysql",
        holdsData,
        prepare: prepareMysql,
        supervise: (around) => new MysqlSupervisor(around),
        recovery: mysqlRecovery,
        archiver: async () => (await import("./archive/index.js")).mysqlArchiver,
    },
    { "ship-logs": async (site) => (await import("./archive/shipper.js")).shipLogs(site) },
);
