import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { loopback } from "../../chaos/loopback/servers";

/** Leads one port of the loopback to another, until it is told to fail. */
export class Relay {
    readonly url: string;
    /** Passed on in either direction since `after` was called. */
    bytes = 0;
    private trigger?: { bytes: number; act: () => void };
    private swallowing = false;
    private readonly sockets = new Set<Socket>();
    private readonly server = createServer((client) => {
        const target = connect(this.targetPort, loopback);
        this.pass(client, target);
        this.pass(target, client);
    });

    constructor(
        private readonly port: number,
        private readonly targetPort: number,
    ) {
        this.url = `http://${loopback}:${port}`;
    }

    async start(): Promise<void> {
        this.swallowing = false;
        if (!this.server.listening) await once(this.server.listen(this.port, loopback), "listening");
    }

    /** Breaks every connection, and refuses new ones. */
    stop(): void {
        this.server.close();
        for (const socket of this.sockets) socket.destroy();
    }

    /** Keeps connections open, and passes nothing on. */
    swallow(): void {
        this.swallowing = true;
    }

    after(bytes: number, act: () => void): void {
        [this.bytes, this.trigger] = [0, { bytes, act }];
    }

    private pass(from: Socket, to: Socket): void {
        this.sockets.add(from);
        from.on("error", () => undefined).on("close", () => {
            this.sockets.delete(from);
            if (!this.swallowing) to.end();
        });
        from.on("data", (chunk) => {
            if (this.swallowing) return;
            to.write(chunk);
            this.bytes += chunk.length;
            const { trigger } = this;
            if (!trigger || this.bytes < trigger.bytes) return;
            this.trigger = undefined;
            trigger.act();
        });
    }
}
