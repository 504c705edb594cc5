import type { MysqlSpec } from "../../../agent/contract/mysql";
import type { RestartPolicy } from "../../model/engine";
import { afterFilter, isFilter } from "./check-settings";

/** The agent sets each changed option on the running mysqld, and restarts it only for one that is not dynamic. */
export const mysqlRestarts: RestartPolicy<MysqlSpec> = {
    predict({ settings: before }, { settings: after }) {
        const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
        if (changed.length === 0) return {};
        const filter = changed.find(isFilter);
        return {
            condition: `mysqld cannot change ${changed.join(", ")} while it runs`,
            ...(filter && { consequence: `${filter} has kept writes from the replicas. ${afterFilter}` }),
        };
    },
};
