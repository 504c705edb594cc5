// An etcd named db and a MySQL named shop, in one program.
import assert from "node:assert/strict";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import type { Manner, Tally } from "../../../sandbox/load/loop";
import type { Project } from "../../../sandbox/project";
import { Etcd } from "./etcd";
import { underLoad } from "./load";
import { Mysql, shop, smallMysql } from "./mysql";

export function withBoth(project: Project, common: object, own: { etcd?: object; mysql?: object } = {}) {
    return project.write(
        ({ quorate }, { etcd, mysql }) => {
            new quorate.EtcdCluster("db", etcd);
            new quorate.MysqlCluster("shop", mysql);
        },
        { etcd: { ...common, ...own.etcd }, mysql: { ...shop, ...smallMysql, ...common, ...own.mysql } },
    );
}

/** For steps that take minutes, in which two writers at the usual pace would use most of a core. */
export const unhurried: Manner = { pauseMs: 60 };

/** The two clusters of `withBoth`. */
export class Both {
    readonly etcd: Etcd;
    readonly mysql: Mysql;
    readonly each: (Etcd | Mysql)[];

    constructor(kubectl: Kubectl, manner?: Manner) {
        this.each = [(this.etcd = new Etcd(kubectl, "db")), (this.mysql = new Mysql(kubectl, "shop"))];
        for (const cluster of this.each) cluster.manner = manner;
    }

    async whole(count?: number) {
        for (const cluster of this.each) await cluster.whole(count);
    }

    async incarnations() {
        return { ...(await this.etcd.incarnations()), ...(await this.mysql.incarnations()) };
    }

    async assertAllRestarted(before: Record<string, string>) {
        for (const [member, incarnation] of Object.entries(await this.incarnations()))
            assert.notEqual(incarnation, before[member], `${member} has not restarted`);
    }

    /** As `underLoad`, with a writer on each. Returns etcd's tally, then MySQL's. */
    async underLoad(work: (writersAdvance: () => Promise<unknown>) => Promise<unknown>): Promise<Tally[]> {
        let onMysql: Tally;
        const onEtcd = await underLoad(this.etcd, async (first) => {
            onMysql = await underLoad(this.mysql, (second) =>
                work(() => Promise.all([first.advances(), second.advances()])),
            );
        });
        return [onEtcd, onMysql];
    }
}
