import { mysqlContract, type MysqlSpec } from "../../contract/mysql";
import type { Engine } from "../../core/engine";
import type { ConnectEtcd } from "../etcd/port";
import { readAdminLogin } from "./admin-login";
import { copyBytes } from "./copy-size";
import type { OpenSession } from "./port";
import { holdsData, prepareMysql } from "./prepare";
import { mysqlRollout } from "./rollout-policy";
import { MysqlSupervisor } from "./supervisor";

/** `connectEtcd` is for `discovery`, which publishes the members' roles in an etcd cluster. */
export function mysqlEngine(openSession: OpenSession, connectEtcd: ConnectEtcd): Engine<MysqlSpec> {
    return {
        ...mysqlContract,
        holdsData,
        copyBytes,
        prepare: prepareMysql,
        supervise(cache) {
            const admin = readAdminLogin(cache.context.disk);
            return new MysqlSupervisor(cache, (login = admin) => openSession(login), connectEtcd);
        },
        rollout: mysqlRollout,
    };
}
