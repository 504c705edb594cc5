import { connect } from "node:net";
import { text } from "node:stream/consumers";
import type { RunCommands } from "../../engines/mysql/proxy/commands";

/** HAProxy has no status codes, and answers a command that has worked with nothing or with one of these. */
const success = /^(|IP changed from .*|no need to change .*|nothing changed)$/;

export function haproxyAt(path: string): RunCommands {
    return async (commands) => {
        const socket = connect({ path, signal: AbortSignal.timeout(2000) });
        socket.write(`${commands.join(";")}\n`);
        const refusal = (await text(socket)).split("\n").find((line) => !success.test(line.trim()));
        if (refusal) throw new Error(`HAProxy answers: ${refusal}`);
    };
}
