// An etcd named db and a MySQL named shop, in one program.
import type { Project } from "../../../sandbox/project";
import { shop, smallMysql } from "./mysql";

export function withBoth(project: Project, common: object, own: { etcd?: object; mysql?: object } = {}) {
    return project.write(
        ({ quorate }, { etcd, mysql }) => {
            new quorate.EtcdCluster("db", etcd);
            new quorate.MysqlCluster("shop", mysql);
        },
        { etcd: { ...common, ...own.etcd }, mysql: { ...shop, ...smallMysql, ...common, ...own.mysql } },
    );
}
