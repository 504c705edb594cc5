import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Actions } from "../../core/engine";
import { peerCalls } from "../../core/peers";
import { readRecord } from "../../core/record-store";
import { Group } from "./group";
import { type OpenSession, type Session, withSession } from "./port";
import { applyDeclared, provision } from "./provision";
import type { Following } from "./replication";
import type { ScheduledEvents } from "./scheduled-events";
import type { LiveSettings } from "./settings";
import { switchOver } from "./switchover";
import type { SwitchoverTiming } from "./switchover-timing";
import { checkUpgrade } from "./upgrade-check";

export function mysqlActions(
    cache: ClusterCache<MysqlSpec>,
    openSession: OpenSession,
    settings: LiveSettings,
    events: ScheduledEvents,
    following: Following,
    timing: SwitchoverTiming,
): Actions {
    const { context, self } = cache;
    // Each action has a session of its own, so that a slow one holds up neither the sidecar's loop nor its reports.
    const inSession = <T>(work: (session: Session) => Promise<T>): Promise<T> => withSession(openSession, work);
    async function provisionFollower(): Promise<string[]> {
        const { notes, definers } = await following.accounts.provision();
        return [...notes, ...(await provision(cache, () => Promise.resolve(definers)))];
    }
    return {
        transferLeadership: ({ to }) => switchOver(cache, openSession, following.follower, timing, to),
        // Only a member itself can leave its group, so the request is passed on to that member.
        async removeMember({ member }) {
            if (member !== self) {
                // A sidecar that has started since the removal does not watch that pod.
                const address = (await context.api.get("pods", member)).status?.podIP ?? "";
                return cache.peers.call({ member, address }, peerCalls.removeMember, { member });
            }
            if (cache.membership) throw new Error(`${self} cannot leave the group while it is in the cluster record`);
            await inSession((session) => new Group(session).leave());
            await context.recordEvent("MemberRemoved", `${self} left the group.`);
        },
        prepareUpgrade: ({ to }) => inSession((session) => checkUpgrade(session, cache.record.version ?? to, to)),
        async provision() {
            const { spec, record } = cache;
            // The watch may not have brought the change that this very update has just made.
            if (spec.replicateFrom && (await readRecord(context))?.replication?.source) return provisionFollower();
            const notes = await provision(cache, (declared) =>
                inSession((session) => applyDeclared(session, declared)),
            );
            if (spec.initSql && !record.restored)
                notes.push(
                    "initSql has not run, as the cluster existed before it was given. Run it by hand, and remove it.",
                );
            return [...notes, await events.reconcile(true, true)].filter((note) => note !== undefined);
        },
        reconfigure: () => inSession((session) => settings.apply(session)),
    };
}
