// Requests to a pod's ports, through the API server and the kubelet. They need no route, and pass any NetworkPolicy.
import { Agent } from "node:http";
import { Duplex } from "node:stream";
import { connect } from "node:tls";
import { exchange, type Exchange, type Reply } from "../../agent/adapters/http";
import { agentIdentity } from "../../agent/contract/certificates";
import { ports } from "../../agent/contract/ports";
import type { Credentials, PeerClient } from "../../agent/core/ports/network";
import type { Client } from "./client";

const dataChannel = 0;

/** It fails with an `ApiError` if the kubelet is out of reach. A port that is shut fails the stream. */
async function forward(client: Client, pod: string, port: number): Promise<Duplex> {
    const socket = await client.connect(pod, `portforward?ports=${port}`, "v4.channel.k8s.io");
    const stream = new Duplex({
        read: () => socket.resume(),
        write: (chunk: Buffer, _encoding, next) => socket.send(Buffer.concat([Buffer.of(dataChannel), chunk]), next),
        destroy(error, next) {
            socket.terminate();
            next(error);
        },
    });
    const begun = new Set<number | undefined>();
    socket.on("message", (message: Buffer) => {
        const [channel] = message;
        // Each channel begins with the port's number.
        const content = message.subarray(begun.has(channel) ? 1 : 3);
        begun.add(channel);
        if (content.length === 0) return;
        if (channel === dataChannel) stream.push(content);
        else stream.destroy(new Error(content.toString()));
    });
    socket.on("close", () => stream.push(null));
    return stream;
}

async function exchangeOver(stream: Duplex, request: Exchange): Promise<Reply> {
    const agent = Object.assign(new Agent(), { createConnection: () => stream });
    try {
        return await exchange({ ...request, protocol: "http:", agent });
    } finally {
        stream.destroy();
    }
}

export async function readMetrics(client: Client, pod: string, port: number, timeoutMs: number): Promise<string> {
    const { status, body } = await exchangeOver(await forward(client, pod, port), { path: "/metrics", timeoutMs });
    if (status !== 200) throw new Error(body);
    return body;
}

/** Asks the members' sidecars as another agent would. A member's address is its pod's name. */
export function forwardingPeerClient(client: Client, leastTimeoutMs: number): PeerClient {
    let credentials: Credentials | undefined;
    return {
        setCredentials: (given) => void (credentials = given),
        async call({ member }, name, body, timeoutMs) {
            const socket = await forward(client, member, ports.agent);
            const secure = connect({ ...credentials, socket, servername: agentIdentity });
            const request = {
                method: "POST",
                path: `/${member}/${name}`,
                body,
                timeoutMs: Math.max(timeoutMs, leastTimeoutMs),
            };
            const reply = await exchangeOver(secure, request).finally(() => socket.destroy());
            if (reply.status !== 200) throw new Error(`${member}: ${reply.body}`);
            return reply.body;
        },
        stream: () => Promise.reject(new Error("the command sends the agents no data")),
    };
}
