import type { MysqlDescription } from "../description";
import { run } from "../run";
import { mysqlRecovery } from "./decide";
import { holdsData, prepareMysql } from "./prepare";
import { MysqlSupervisor } from "./supervisor";

run<MysqlDescription>({
    name: "mysql",
    holdsData,
    prepare: prepareMysql,
    supervise: (around) => new MysqlSupervisor(around),
    recovery: mysqlRecovery,
});
