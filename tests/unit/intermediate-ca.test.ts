import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createSecureServer, type Http2SecureServer, type Http2ServerResponse } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import { InClusterApi } from "../../agent/adapters/kubernetes";
import { withVariables } from "./support/environment";
import { privateCa } from "./support/private-ca";
import { scratchFolder } from "./support/scratch";
import { openS3With } from "./support/stores";

function answerGrpc(response: Http2ServerResponse): void {
    response.addTrailers({ "grpc-status": "0" });
    response.end(Buffer.alloc(5));
}

describe("a server whose certificate is from an intermediate CA", () => {
    const folder = scratchFolder();
    const setVariables = withVariables();
    let ca: Awaited<ReturnType<typeof privateCa>>;
    let server: Http2SecureServer;
    const port = () => (server.address() as AddressInfo).port;

    before(async () => {
        ca = await privateCa("127.0.0.1");
        server = createSecureServer({ ...ca.server, allowHTTP1: true }, ({ httpVersion }, response) =>
            httpVersion === "2.0" ? answerGrpc(response) : response.setHeader("connection", "close").end("{}"),
        );
        await once(server.listen(0, "127.0.0.1"), "listening");
    });
    after(() => void server.close());

    const clients: Record<string, (trusted: string) => Promise<unknown>> = {
        async "a bucket"(trusted) {
            const spec = { endpoint: `https://127.0.0.1:${port()}`, caSecretName: "ca" };
            await (await openS3With(spec, { "ca.crt": trusted })).delete("a");
        },
        "the API server"(trusted) {
            writeFileSync(join(folder(), "ca.crt"), trusted);
            writeFileSync(join(folder(), "token"), "token");
            setVariables({ KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: String(port()) });
            return new InClusterApi("db", folder()).get("pods", "db-0");
        },
        "an etcd"(trusted) {
            const etcd = connectEtcd(`https://127.0.0.1:${port()}`, () => ({ ca: trusted }));
            return etcd.call("Maintenance/Status", {}).finally(() => etcd.close());
        },
    };

    for (const [name, reach] of Object.entries(clients)) {
        it(`is trusted as ${name} by that CA alone or by its root, and by no other CA of that root`, async () => {
            await reach(ca.root);
            await reach(ca.intermediate);
            await assert.rejects(reach(ca.sibling), /certificate/);
        });
    }
});
