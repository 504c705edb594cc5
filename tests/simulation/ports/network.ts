// Requests between agents, and from an agent to its own server and to the primary's Service.
import { messageOf, TerminalError } from "../../../agent/core/errors";
import type { Credentials, Destination, Network, PeerClient } from "../../../agent/core/ports/network";
import { isAvailable } from "../model/pod-status";
import { connectionRefused, PortError } from "../model/scheduler";
import { type Agent, notSimulated } from "./agent";
import { trusts } from "./pki";

/** TCP gives up on a host that does not answer, however long the caller would wait. */
const connectTimeoutMs = 20_000;

function fakePeerClient({ world, member: from, process }: Agent): PeerClient {
    let credentials: Credentials | undefined;

    function send(to: Destination, name: string, request: string): Promise<string> {
        const member = world.nodes.find(({ pod }) => pod?.address === to.address);
        if (!member || !world.reaches(from, member))
            return new Promise((_, reject) => process.setTimer(connectTimeoutMs, () => reject(connectionRefused)));
        const { agent } = member.pod!;
        const server = agent?.peerServer;
        if (!server) throw connectionRefused;
        if (!credentials || !trusts(credentials, server.credentials) || !trusts(server.credentials, credentials))
            throw new PortError("unknown certificate authority");
        const route = server.routes.find((each) => each.name === name);
        if (!route || !("call" in route)) return notSimulated(world, `the peer request ${name}`);
        return agent.process.serve((resolve, reject) =>
            route.call(request).then(resolve, (error) => {
                reject(
                    new (error instanceof TerminalError ? TerminalError : Error)(`${to.member}: ${messageOf(error)}`),
                );
            }),
        );
    }

    return {
        setCredentials: (renewed) => (credentials = renewed),
        call: (to, name, request, timeoutMs) => process.request(() => send(to, name, request), timeoutMs),
        stream: (_, name) => notSimulated(world, `the peer stream ${name}`),
    };
}

export function fakeNetwork(agent: Agent): Network {
    const { world, member, process } = agent;
    return {
        peerClient: () => fakePeerClient(agent),
        servePeers(_, credentials, routes) {
            const server = (agent.peerServer = { credentials, routes });
            return { setCredentials: (renewed) => (server.credentials = renewed) };
        },
        serveHttp: (port, handle) => agent.httpHandlers.set(port, handle),
        turnAway: () => notSimulated(world, "a take-over"),
        httpGet: (url) =>
            process.request(() => {
                if (!member?.pod?.server) throw connectionRefused;
                return { status: 200, body: world.servers.httpGet?.(member, url) ?? notSimulated(world, url) };
            }),
        accepts: () =>
            process.request(() =>
                world.members.some(
                    (each) =>
                        isAvailable(world, each) &&
                        world.api.get("pods", each.name).metadata!.labels!.role === "master",
                ),
            ),
    };
}
