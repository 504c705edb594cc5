// Requests between agents, and from an agent to its own server and to the primary's Service.
import { messageOf, TerminalError } from "../../../agent/core/errors";
import type { Credentials, Destination, Network, PeerClient } from "../../../agent/core/ports/network";
import { callersCall, dialOldCall } from "../../../agent/engines/etcd/take-over/probe";
import { checkOldUntouched } from "../invariants/take-over";
import { isAvailable } from "../model/pod-status";
import { connectionRefused, PortError } from "../model/scheduler";
import { type Agent, notSimulated } from "./agent";
import { trusts } from "./pki";

/** TCP gives up on a host that does not answer, however long the caller would wait. */
const connectTimeoutMs = 20_000;

function fakePeerClient({ world, member: from, process }: Agent): PeerClient {
    let credentials: Credentials | undefined;

    function send(to: Destination, name: string, request: string): Promise<string> {
        if (name === "provision") checkOldUntouched(world, "its users are changed");
        const old = name === "expel" && /"old\/(.+?)"/.exec(request)?.[1];
        if (old) world.job!.look.checkOldRemoval(world.member(old));
        const member = world.nodes.find(({ pod }) => pod?.address === to.address);
        if (!member || !world.reaches(from, member))
            return new Promise((_, reject) => process.setTimer(connectTimeoutMs, () => reject(connectionRefused)));
        const { agent } = member.pod!;
        const server = agent?.peerServer;
        if (!server) throw connectionRefused;
        if (!credentials || !trusts(credentials, server.credentials) || !trusts(server.credentials, credentials))
            throw new PortError("unknown certificate authority");
        const route = server.routes.find((each) => each.name === name);
        // An init container answers only the checks of a take-over, and a sidecar all else.
        const isCheck = name === dialOldCall.name || name === callersCall.name;
        if (isCheck !== (member.pod!.stage === "preparing"))
            throw new PortError(`${member.name} does not offer ${name}`);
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
        turnAway(_, credentials, tell) {
            agent.peerListener = { credentials, tell };
            return () => process.request(() => (agent.peerListener = undefined));
        },
        httpGet: (url, _, credentials) =>
            process.request(() => {
                if (url.endsWith("/version")) {
                    if (!world.servers.reachesOldPeer!(member!, url, credentials)) throw connectionRefused;
                    return { status: 200, body: "" };
                }
                if (!member?.pod?.server) throw connectionRefused;
                return { status: 200, body: world.servers.httpGet?.(member, url) ?? notSimulated(world, url) };
            }),
        accepts: (host) =>
            process.request(() => {
                const target = world.nodes.find(({ pod }) => pod?.address === host);
                if (target) return world.reaches(member, target) && target.pod!.agent?.peerServer !== undefined;
                return world.members.some(
                    (each) =>
                        isAvailable(world, each) &&
                        world.api.get("pods", each.name).metadata!.labels!.role === "master",
                );
            }),
    };
}
