// The agent's logins and its care of users, against a real etcd on the loopback.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import { type EtcdAccess, etcdUsers } from "../../agent/contract/etcd";
import { syncAccess } from "../../agent/engines/etcd/access";
import { authenticate, LockedOutError, LoggedInClient, needsLogin } from "../../agent/engines/etcd/login";
import { parseStatus } from "../../agent/engines/etcd/metrics-port";
import { memberPasswords } from "../../agent/engines/etcd/passwords";
import type { EtcdClient } from "../../agent/engines/etcd/port";
import { run } from "../../sandbox/support/run";
import { waitFor } from "../../sandbox/support/wait";
import { buildGoModule, goProgram } from "../../sandbox/tools/go";
import { freePort, loopback, Servers } from "../chaos/loopback/servers";
import { localPorts } from "../unit/support/ports";

const access: EtcdAccess = {
    roles: { app: [{ prefix: "/app/", write: true }] },
    users: { web: ["app"], [etcdUsers.agent]: ["root"] },
};

for (const [version, tokens] of [
    ["etcd-3.7", "simple"],
    ["etcd-3.6", "jwt"],
] as const) {
    describe(`logins on ${version} with ${tokens} tokens`, () => {
        const servers = new Servers();
        const clients: EtcdClient[] = [];
        let url: string;
        let agent: EtcdClient;
        /** What the passwords' Secret holds for the agent. With none, the API server does not answer. */
        let inSecret: string | undefined = "first";

        const etcdctl = (...args: string[]) => run([goProgram(version, "etcdctl"), `--endpoints=${url}`, ...args]);
        const connect = (token?: () => string | undefined) => {
            clients.unshift(connectEtcd(url, () => undefined, token));
            return clients[0];
        };
        const sync = (web?: string) =>
            syncAccess(agent, access, new Map([[etcdUsers.agent, inSecret], ...(web ? [["web", web] as const] : [])]));
        const put = (client: EtcdClient) => client.call("KV/Put", { key: Buffer.from("/app/a"), value: Buffer.of(1) });

        function startSidecar(volume: string) {
            const get = async () => {
                if (!inSecret) throw new Error("the API server does not answer");
                return { data: { agent: btoa(inSecret), users: btoa("{}") } };
            };
            const context = { ...localPorts, cluster: "db", api: { get } };
            const root = join(servers.folder, volume);
            mkdirSync(root, { recursive: true });
            const passwords = memberPasswords({ context, volume: { root }, spec: { passwords: true, access } } as any);
            return new LoggedInClient(context, connect, passwords);
        }

        before(async () => {
            await buildGoModule(version);
            url = `http://${loopback}:${await freePort()}`;
            const key = join(servers.folder, "jwt.pem");
            const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
            writeFileSync(key, privateKey.export({ type: "sec1", format: "pem" }));
            const flags = [
                ...[`--data-dir=${join(servers.folder, "data")}`, "--bcrypt-cost=4", "--auth-token-ttl=4"],
                ...[`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`],
                `--listen-peer-urls=http://${loopback}:${await freePort()}`,
                `--auth-token=${tokens === "jwt" ? `jwt,priv-key=${key},sign-method=ES256,ttl=4s` : tokens}`,
            ];
            await servers.start(goProgram(version, "etcd"), flags, () => etcdctl("get", "any"));
            agent = startSidecar("volume");
        });
        after(async () => {
            for (const client of clients) client.close();
            await servers.end();
        });

        it("gives a password to a user who had only a certificate, and keeps the roles granted by hand", async () => {
            await syncAccess(agent, access, new Map([[etcdUsers.agent, "first"]]));
            await agent.call("Auth/RoleAdd", { name: "by-hand" });
            await agent.call("Auth/UserGrantRole", { name: "web", role: "by-hand" });
            await sync("pass:wörd");
            assert.equal(await etcdctl("--user=web", "--password=pass:wörd", "put", "/app/a", "1"), "OK\n");
            assert.ok((await agent.call("Auth/UserGet", { name: "web" })).names.includes("by-hand"));
        });

        it("reads the same status from the metrics, which need no login", async () => {
            await assert.rejects(connect().call("Maintenance/Status", {}), needsLogin);
            const essentials = ({ header, version, leader, isLearner, dbSize }) =>
                [header.memberId, version, leader, isLearner, dbSize].join();
            const metrics = await (await fetch(`${url}/metrics`)).text();
            assert.equal(essentials(parseStatus(metrics)), essentials(await agent.call("Maintenance/Status", {})));
        });

        it("ends no client's login when nothing has changed", async () => {
            const token = await authenticate(connect(), "web", "pass:wörd");
            await sync("pass:wörd");
            await assert.doesNotReject(put(connect(() => token)));
        });

        it("changes a password, and takes it away", async () => {
            await sync("second");
            await assert.rejects(etcdctl("--user=web:pass:wörd", "get", "/app/a"), /authentication failed/);
            assert.equal(await etcdctl("--user=web:second", "put", "/app/a", "2"), "OK\n");
            await sync();
            await assert.rejects(etcdctl("--user=web:second", "get", "/app/a"), /no password user/);
        });

        it("logs in again after a change of users, and after its token has expired", async () => {
            await put(agent);
            // A use would renew a simple token, so each look is at another one, none of them older than the agent's.
            const later: string[] = [];
            for (let count = 0; count < 30; count++)
                later.push(await authenticate(connect(), etcdUsers.agent, "first"));
            await waitFor("the tokens to expire", 60, async () => {
                const token = later.shift();
                await localPorts.clock.sleep(1000);
                return put(connect(() => token)).then(() => false, needsLogin);
            });
            assert.ok((await buffer(agent.snapshot())).includes("/app/a"));
        });

        it("gets in with the password on its volume, while the Secret is out of reach or holds another", async () => {
            inSecret = undefined;
            await put(startSidecar("volume"));
            await assert.rejects(put(startSidecar("empty")), /cannot log in for now: the API server does not answer/);

            inSecret = "rotated";
            await assert.rejects(put(startSidecar("empty")), LockedOutError);
            agent = startSidecar("volume");
            await sync();
            await put(startSidecar("empty"));
            await assert.rejects(etcdctl(`--user=${etcdUsers.agent}:first`, "get", "any"), /authentication failed/);
        });

        it("turns its own authentication off, and leaves on what is then enabled by hand", async () => {
            await syncAccess(agent, undefined, new Map());
            assert.equal(await etcdctl("user", "list"), "root\nweb\n");
            await etcdctl("user", "add", `${etcdUsers.agent}:rotated`);
            await etcdctl("user", "grant-role", etcdUsers.agent, "root");
            await etcdctl("auth", "enable");
            await syncAccess(agent, undefined, new Map());
            await assert.rejects(etcdctl("get", "any"), /user name is empty/);
        });
    });
}
