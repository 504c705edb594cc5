// A proxy's knowledge of the members: their addresses from the API server, and their roles from their own sidecars.
import { proxyPaths, type RoleAnswer, rolePort, type RoleRequest, roleWaitMs } from "../../../contract/mysql-proxy";
import { bracketed } from "../../../core/addresses";
import { ObjectWatch } from "../../../core/kubernetes/watch";
import type { Ports } from "../../../core/ports";
import { readJson } from "../../../core/ports/disk";
import { repeat } from "../../../core/timing";

export type ProxyPorts = Pick<Ports, "api" | "clock" | "disk" | "network" | "log">;

const silenceMs = roleWaitMs + 1500;

export class ProxiedMembers {
    /** They outlast the API server. */
    readonly addresses: Map<string, string>;
    private readonly replies = new Map<string, string>();

    /** `asker` gives the name under which to ask. `changed` is called after any news. */
    constructor(
        private readonly ports: ProxyPorts,
        names: string[],
        private readonly asker: () => string,
        private readonly changed: () => void,
    ) {
        this.addresses = new Map(readJson<[string, string][]>(ports.disk, proxyPaths.addresses));
        for (const member of names) {
            const asking = repeat(ports, `ask ${member}`, () => this.ask(member));
            const pod: ObjectWatch<"pods"> = new ObjectWatch(ports, "pods", member, () => {
                if (pod.live && this.move(member, pod.value?.status?.podIP)) asking.hurry();
            });
        }
    }

    get answers(): Map<string, RoleAnswer | undefined> {
        return new Map([...this.addresses.keys()].map((member) => [member, this.answerOf(member)]));
    }

    private answerOf(member: string): RoleAnswer | undefined {
        const answer = JSON.parse(this.replies.get(member) ?? "{}") as Partial<RoleAnswer>;
        return answer.member === `${this.ports.api.namespace}/${member}` ? (answer as RoleAnswer) : undefined;
    }

    /** Returns whether the address is news. */
    private move(member: string, address: string | undefined): boolean {
        if (address === this.addresses.get(member)) return false;
        if (address) this.addresses.set(member, address);
        else this.addresses.delete(member);
        this.replies.delete(member);
        this.ports.disk.replace(proxyPaths.addresses, JSON.stringify([...this.addresses]));
        this.changed();
        return true;
    }

    /** Returns the pause before the next request. */
    private async ask(member: string): Promise<number> {
        const address = this.addresses.get(member);
        if (!address) return 60_000;
        const known = this.replies.get(member);
        const query = new URLSearchParams({ known: known ?? "", proxy: this.asker() } satisfies RoleRequest);
        const reply = await this.ports.network
            .httpGet(`http://${bracketed(address)}:${rolePort}/?${query.toString()}`, silenceMs)
            .then(({ body }) => (JSON.parse(body) ? body : undefined))
            .catch(() => undefined);
        if (address !== this.addresses.get(member)) return 0;
        if (reply) this.replies.set(member, reply);
        else this.replies.delete(member);
        if (reply !== known) this.changed();
        return this.answerOf(member) ? 0 : 250;
    }
}
