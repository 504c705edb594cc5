import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../support/wait";
import { API_PORT } from "../addresses";
import type { Credentials } from "./credentials";

const REWATCH_MILLISECONDS = 500;

/** The little of the Kubernetes API that the sandbox itself needs. */
export class Api {
    private readonly agent: Agent;

    constructor(
        private readonly host: string,
        credentials: Credentials,
    ) {
        this.agent = new Agent({ ...credentials, keepAlive: true });
    }

    async get(path: string): Promise<string> {
        return text(await this.send("GET", path));
    }

    /** Succeeds too if the object exists. */
    async create(path: string, object: object): Promise<void> {
        await text(await this.send("POST", path, { body: object, tolerated: 409 }));
    }

    async patch(path: string, change: object): Promise<void> {
        await text(await this.send("PATCH", path, { body: change }));
    }

    /** Succeeds too if the object is gone. */
    async delete(path: string): Promise<void> {
        await text(await this.send("DELETE", path, { tolerated: 404 }));
    }

    /** Hands over every object, and then every change. After any failure it starts again from the full list. */
    async watchForever<T>(path: string, handle: (object: T) => Promise<void>): Promise<never> {
        for (;;) {
            let response: IncomingMessage | undefined;
            try {
                response = await this.send("GET", `${path}?watch=true`);
                for await (const line of createInterface({ input: response })) {
                    const event = JSON.parse(line) as { type: string; object: T };
                    if (event.type === "ADDED" || event.type === "MODIFIED") {
                        await handle(event.object);
                    }
                }
            } catch (error) {
                console.error(`watching ${path}: ${messageOf(error)}`);
            }
            response?.destroy();
            await sleep(REWATCH_MILLISECONDS);
        }
    }

    private async send(
        method: string,
        path: string,
        { body, tolerated }: { body?: object; tolerated?: number } = {},
    ): Promise<IncomingMessage> {
        const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
        const response = await new Promise<IncomingMessage>((resolve, reject) => {
            request({ host: this.host, port: API_PORT, agent: this.agent, method, path, headers }, resolve)
                .on("error", reject)
                .end(body && JSON.stringify(body));
        });
        const status = response.statusCode ?? 0;
        if (status >= 300 && status !== tolerated) {
            throw new Error(`${method} ${path} answered ${status}: ${await text(response)}`);
        }
        return response;
    }
}
