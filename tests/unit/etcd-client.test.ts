import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";

describe("the agent's etcd client", () => {
    it("survives a connection that is given up just as it is made", async () => {
        const server = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
        await once(server, "listening");
        const etcd = connectEtcd(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, () => undefined);
        const refused = assert.rejects(etcd.call("Maintenance/Status", {}));
        const { session } = etcd as any;
        etcd.close();
        await refused;
        await nextTurn();
        server.close();
        assert.doesNotThrow(() => session.emit("connect", session));
    });
});
