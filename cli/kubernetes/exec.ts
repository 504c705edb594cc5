// Runs a program in a container. The client library's own exec would hold all of a large pipe in memory.
import type { Status } from "kubernetes-types/meta/v1";
import { once } from "node:events";
import { PassThrough, type Readable, Writable } from "node:stream";
import { createWebSocketStream } from "ws";
import { loginReady } from "../../agent/contract/commands";
import { TerminalError } from "../../agent/core/errors";
import type { Client } from "./client";

const channels = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, close: 255 } as const;

export interface Program {
    pod: string;
    container: string;
    command: string[];
}

export interface Streams {
    stdin?: Readable;
    stdout: Writable;
    stderr: Writable;
    /** Whether the streams are this process's terminal, which the program then takes over. */
    tty?: boolean;
}

function exitCodeOf({ status, details, message }: Status & { status?: string }): number {
    const code = details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
    if (status !== "Success" && code === undefined) throw new TerminalError(message);
    return Number(code ?? 0);
}

/** Resolves to the program's exit code. */
export async function exec(client: Client, { pod, container, command }: Program, streams: Streams): Promise<number> {
    const { stdin, stdout, stderr, tty = false } = streams;
    const query = new URLSearchParams({
        container,
        stdin: `${Boolean(stdin)}`,
        stdout: "true",
        stderr: `${!tty}`,
        tty: `${tty}`,
    });
    for (const word of command) query.append("command", word);
    const socket = await client.connect(pod, `exec?${query.toString()}`, "v5.channel.k8s.io");
    const messages = createWebSocketStream(socket, { readableObjectMode: true });
    // A write fails once the program has ended, which its status tells better.
    const send = (channel: number, content: Buffer, next?: () => void): void =>
        socket.send(Buffer.concat([Buffer.of(channel), content]), () => next?.());
    const input = new Writable({
        write: (chunk: Buffer, _encoding, next) => send(channels.stdin, chunk, next),
        final: (next) => send(channels.close, Buffer.of(channels.stdin), next),
    });
    const resize = (): void =>
        send(
            channels.resize,
            Buffer.from(JSON.stringify({ Width: process.stdout.columns, Height: process.stdout.rows })),
        );
    if (tty) {
        process.stdin.setRawMode(true);
        process.stdout.on("resize", resize);
        resize();
    }
    stdin?.pipe(input);
    socket.resume();
    try {
        for await (const message of messages as AsyncIterable<Buffer>) {
            const [channel, content] = [message[0], message.subarray(1)];
            if (content.length === 0 || channel === channels.close) continue;
            if (channel === channels.status) return exitCodeOf(JSON.parse(content.toString()) as Status);
            const output = channel === channels.stdout ? stdout : stderr;
            if (!output.write(content)) await once(output, "drain");
        }
        throw new TerminalError(`The connection to ${pod} ended before ${command[0]} did.`);
    } finally {
        stdin?.unpipe(input).pause();
        process.stdout.off("resize", resize);
        if (tty) process.stdin.setRawMode(false);
    }
}

/**
 * Starts a program that provides a login until its input ends, so that it also cleans up if this process is killed.
 * Resolves once it is ready, to a function that ends it.
 */
export async function provideLogin(client: Client, program: Program, input = ""): Promise<() => Promise<unknown>> {
    const [stdin, output] = [new PassThrough(), new PassThrough()];
    let said = "";
    const ready = new Promise<true>((resolve) =>
        output.on("data", (chunk: Buffer) => (said += chunk.toString()).startsWith(loginReady) && resolve(true)),
    );
    stdin.write(input);
    const ended = exec(client, program, { stdin, stdout: output, stderr: output });
    if ((await Promise.race([ready, ended])) !== true)
        throw new TerminalError(`Cannot log in on ${program.pod}: ${said.trim()}`);
    const settled = ended.catch(() => undefined);
    return () => {
        stdin.end();
        return settled;
    };
}

/** A `provideLogin` that keeps `content` in a file, which no argument list shows. */
export function provideFile(
    client: Client,
    where: Omit<Program, "command">,
    path: string,
    content: string,
): Promise<() => Promise<unknown>> {
    const script = `umask 077; trap 'rm -f "$0"' EXIT; trap exit HUP PIPE TERM; head -c "$1" >"$0" && echo ${loginReady} && cat >/dev/null`;
    return provideLogin(
        client,
        { ...where, command: ["sh", "-c", script, path, `${Buffer.byteLength(content)}`] },
        content,
    );
}
