// What a cluster's agents ask of each other. They dial pod IPs, so they need neither DNS nor the API server.
// Old and new agents run side by side during an upgrade, so paths and keys on the wire keep their released spelling.
import type { Bytes } from "./ports/disk";
import type { Credentials, Destination, Network, PeerClient, PeerRoute } from "./ports/network";
import type { MemberStatus, Report } from "./report";

/** A request with a JSON reply, and the last part of its path. */
export class PeerCall<Request = void, Result = void> {
    constructor(readonly name: string) {}

    route(handle: (request: Request) => Promise<Result>): PeerRoute {
        return {
            name: this.name,
            call: async (request) => JSON.stringify({ result: await handle(JSON.parse(request) as Request) }),
        };
    }
}

/** A request that carries data of any size, in or out. */
export class PeerStream<Request> {
    constructor(readonly name: string) {}

    route(handle: (request: Request, content: AsyncIterable<Buffer>) => Bytes | Promise<Bytes>): PeerRoute {
        return { name: this.name, stream: (request, content) => handle(JSON.parse(request) as Request, content) };
    }
}

/** The calls behind `Actions` and `Engine.copyBytes`, which every engine's sidecar answers. */
export const peerCalls = {
    transferLeadership: new PeerCall<{ to?: string }>("handOver"),
    removeMember: new PeerCall<{ member: string }>("expel"),
    prepareUpgrade: new PeerCall<{ to: string }>("prepareUpgrade"),
    provision: new PeerCall<void, string[] | void>("provision"),
    reconfigure: new PeerCall("reconfigure"),
    copyBytes: new PeerCall<void, number>("copyBytes"),
    /** The space that the data directory takes now, a copy that is under way included. */
    dataBytes: new PeerCall<void, number>("dataBytes"),
};

/** Sends restored data, as a tar stream, to the first member's init container. */
export const deliverRestore = new PeerStream<{ restore: string }>("deliver");

const reportCall = new PeerCall<void, Omit<Report, "memberList"> & { roster?: string[] }>("report");

export function reportRoute(report: () => Promise<Report>): PeerRoute {
    return reportCall.route(async () => {
        const { memberList, ...rest } = await report();
        return { ...rest, roster: memberList };
    });
}

export class Peers {
    private readonly client: PeerClient;

    constructor(network: Pick<Network, "peerClient">) {
        this.client = network.peerClient();
    }

    setCredentials(credentials: Credentials): void {
        this.client.setCredentials(credentials);
    }

    /** Undefined when the member does not answer, which says nothing of whether it runs. */
    async report<C extends MemberStatus>(member: string, address: string | undefined): Promise<Report<C> | undefined> {
        if (!address) return undefined;
        return this.call({ member, address }, reportCall, undefined, 2500).then(
            ({ roster, ...rest }) => ({ ...rest, memberList: roster }) as Report<C>,
            () => undefined,
        );
    }

    async call<Request, Result>(
        to: Destination,
        { name }: PeerCall<Request, Result>,
        request: Request,
        timeoutMs = 20_000,
    ): Promise<Result> {
        const reply = await this.client.call(to, name, JSON.stringify(request ?? {}), timeoutMs);
        return (JSON.parse(reply) as { result: Result }).result;
    }

    stream<Request>(
        to: Destination,
        { name }: PeerStream<Request>,
        request: Request,
        content?: Bytes,
    ): Promise<AsyncIterable<Buffer>> {
        return this.client.stream(to, name, JSON.stringify(request), content);
    }
}
