// What a member's sidecar tells the proxies. Anyone can ask, and learns only what the pods' labels show.
import type { MysqlSpec } from "../../../contract/mysql";
import { type Listener, type RoleAnswer, rolePort, type RoleRequest, roleWaitMs } from "../../../contract/mysql-proxy";
import type { ClusterCache } from "../../../core/cluster-cache";
import { isServing, membersIn, onlinePrimaryOf, type ServerState } from "../server";

export class RoleServer {
    /** The uptime at which each proxy last asked. */
    readonly askedAt = new Map<string, number>();
    private answer: RoleAnswer;
    private readonly waiting = new Set<() => void>();

    constructor(private readonly cache: ClusterCache<MysqlSpec>) {
        const { context, self } = cache;
        this.answer = { member: `${context.namespace}/${self}` };
        context.network.serveHttp(rolePort, async (url) => {
            const query = Object.fromEntries(new URLSearchParams(url.split("?")[1]));
            return { status: 200, body: await this.reply(query) };
        });
    }

    publish(server: ServerState | undefined, takes: Listener | undefined): void {
        const online = membersIn(server, "ONLINE").toSorted();
        const primary = onlinePrimaryOf(server);
        this.set({ member: this.answer.member, takes, group: isServing(server) ? { online, primary } : undefined });
    }

    /** The proxies hold new connections from now on, until `publish` says otherwise. */
    takeNone(): void {
        this.set({ ...this.answer, takes: undefined });
    }

    private set(answer: RoleAnswer): void {
        if (JSON.stringify(answer) === JSON.stringify(this.answer)) return;
        this.answer = answer;
        for (const wake of this.waiting) wake();
    }

    private async reply({ known, proxy = "" }: Partial<RoleRequest>): Promise<string> {
        const { spec, context } = this.cache;
        if (spec.proxy?.pods.includes(proxy)) this.askedAt.set(proxy, context.clock.uptimeMs());
        if (known === JSON.stringify(this.answer)) {
            await new Promise<void>((resolve) => {
                const wake = (): void => {
                    cancel();
                    this.waiting.delete(wake);
                    resolve();
                };
                const cancel = context.clock.setTimer(roleWaitMs, wake);
                this.waiting.add(wake);
            });
        }
        return JSON.stringify(this.answer);
    }
}
