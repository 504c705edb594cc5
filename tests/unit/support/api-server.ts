// An API server on the loopback that keeps objects by their path, for the agent's real client.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { InClusterApi } from "../../../agent/adapters/kubernetes";
import { withVariables } from "./environment";
import { privateCa } from "./private-ca";
import { scratchFolder } from "./scratch";

function merged(target: any, patch: any): any {
    if (typeof patch !== "object" || Array.isArray(patch)) return patch;
    const result = { ...target };
    for (const [key, value] of Object.entries(patch)) {
        if (value === null) delete result[key];
        else result[key] = merged(result[key], value);
    }
    return result;
}

export class ApiServerDouble {
    /** By kind and name, as in "secrets/m-ca". */
    objects: Record<string, any> = {};
    requests: { method: string; path: string; body: any }[] = [];
    /** Its `Date` header, which it leaves out if this is undefined. */
    now: Date | undefined;
    /** A status with which to fail the request. */
    refuses: (method: string, key: string) => number | undefined = () => undefined;
    api: InClusterApi;

    answer(method: string, url: string, applies: boolean, body: any): [status: number, object?: object] {
        const path = url.split("?")[0];
        const key = path.replace(/^.*\/namespaces\/[^/]+\//, "");
        const [present, refusal] = [this.objects[key], this.refuses(method, key)];
        this.requests.push({ method, path, body });
        if (refusal) return [refusal];
        if (!present && !applies) return [404];
        if (method === "DELETE") delete this.objects[key];
        if (method === "PATCH") this.objects[key] = merged(present, body);
        return [200, this.objects[key] ?? {}];
    }
}

/** Runs the server for the suite. Each test finds it empty, and with a new client. */
export function apiServerDouble(): ApiServerDouble {
    const [double, folder, setVariables] = [new ApiServerDouble(), scratchFolder(), withVariables()];
    let server: Server;
    let root: string;
    before(async () => {
        const ca = await privateCa("127.0.0.1");
        root = ca.root;
        server = createServer(ca.server, async (request, response) => {
            const applies = request.headers["content-type"].includes("apply");
            const body = JSON.parse((await text(request)) || "{}");
            const [status, object] = double.answer(request.method, request.url, applies, body);
            response.sendDate = false;
            response.writeHead(status, double.now ? { date: double.now.toUTCString() } : {});
            response.end(JSON.stringify(object ?? { message: `status ${status}` }));
        });
        await once(server.listen(0, "127.0.0.1"), "listening");
    });
    beforeEach(() => {
        writeFileSync(join(folder(), "ca.crt"), root);
        writeFileSync(join(folder(), "token"), "token");
        const port = String((server.address() as AddressInfo).port);
        setVariables({ KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: port });
        Object.assign(double, new ApiServerDouble(), { now: new Date(), api: new InClusterApi("db", folder()) });
    });
    after(() => server.close().closeAllConnections());
    return double;
}
