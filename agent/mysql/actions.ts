import type { Actions } from "../cluster/engine";
import { isOlder, minorOf } from "../cluster/versions";
import type { MysqlDescription } from "../description";
import { Refusal } from "../log";
import type { Neighbourhood } from "../member/neighbourhood";
import { listLogs } from "./archive/binlog-source";
import { Group } from "./group";
import { provision } from "./provision";
import { readServer } from "./server";
import { Session } from "./session";
import type { LiveSettings } from "./settings";

/** On a connection of its own, so that a slow action holds up neither the sidecar's loop nor its reports. */
async function apart<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = new Session();
    try {
        return await work(session);
    } finally {
        session.close();
    }
}

export function mysqlActions(
    around: Neighbourhood<MysqlDescription>,
    settings: LiveSettings,
    password: string,
): Actions {
    const { site, self } = around;
    return {
        handOver: ({ to }) =>
            apart(async (session) => {
                const { primary, view, version } = await readServer(session);
                if (!primary) return;
                const successor = to ?? (await around.successors())[0];
                const target = view.find(({ name, state }) => name === successor && state === "ONLINE");
                if (!target) return;
                // A group refuses a primary newer than its oldest member. It elects one once that member has left.
                const [report] = await around.reports([target.name]);
                if (report?.version && isOlder(minorOf(version), minorOf(report.version))) return;
                await new Group(session, password).makePrimary(target.uuid);
                await site.announce("HandedOver", `${self} made ${target.name} the primary.`);
            }),
        // A member leaves a group only by its own doing, so the request is passed on to it.
        async expel({ member }) {
            if (member !== self) {
                return around.peers.ask({ member, address: around.pod(member)?.status?.podIP ?? "" }, "expel", {
                    member,
                });
            }
            if (around.seat) throw new Error("it still has its seat");
            await apart((session) => new Group(session, password).leave());
            await site.announce("MemberRemoved", `${self} left the group.`);
        },
        prepareUpgrade({ to }) {
            const from = around.record.version ?? to;
            if (Number(to.split(".")[0]) - Number(from.split(".")[0]) <= 1) return Promise.resolve();
            return Promise.reject(
                new Refusal(`version is ${to}, but MySQL cannot upgrade from ${from} past the next major version.`),
            );
        },
        provision: () => apart((session) => provision(around, session)),
        listLogs: ({ archived }) => apart((session) => listLogs(session, archived)),
        reconfigure: () => apart((session) => settings.apply(session)),
    };
}
