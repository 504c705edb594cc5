import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, type Server } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createServer } from "node:tls";
import { proxyFor } from "../../agent/adapters/proxy";
import { privateCa } from "./support/private-ca";
import { loopbackProxy } from "./support/proxy";
import { s3Double, s3Error } from "./support/s3-double";
import { scratchFolder } from "./support/scratch";
import { isolated, openS3With } from "./support/stores";

const mappedLoopback = "::ffff:7f00:1";
const portOf = (server: Server) => (server.address() as AddressInfo).port;

describe("the proxy for a URL", () => {
    const both = { HTTPS_PROXY: "http://secure:1", HTTP_PROXY: "http://plain:2" };
    const chosen = (url: string, variables: object) => proxyFor(new URL(url), { ...variables })?.host;

    it("is that of its scheme, by the name in lower case first, and may lack a scheme of its own", () => {
        assert.deepEqual([chosen("https://a", both), chosen("http://a", both)], ["secure:1", "plain:2"]);
        assert.equal(chosen("https://a", { ...both, https_proxy: "lower:3" }), "lower:3");
        assert.equal(chosen("https://a", { HTTP_PROXY: "http://plain:2", HTTPS_PROXY: "" }), undefined);
    });

    const exemptions: [noProxy: string, direct: string[], proxied: string[]][] = [
        ["", ["localhost", "127.0.0.2", "[::1]"], ["a.svc", "192.0.2.1"]],
        ["*", ["a", "192.0.2.1"], []],
        ["Example.test, .svc *.local,", ["example.test", "s3.example.test", "a.b.svc", "a.local"], ["anexample.test"]],
        ["a:9000,b:443", ["a:9000", "b"], ["a", "b:9000"]],
        ["192.0.2.0/25,198.51.100.7,2.1", ["192.0.2.127", "198.51.100.7"], ["192.0.2.128", "198.51.100.70"]],
        ["2001:db8:1::/48,2001:db8::1,[2001:db8::2]:9", ["[2001:db8:1::5]", "[2001:db8::1]", "[2001:db8::2]:9"], []],
        ["192.0.2.0/99,192.0.2.0/,::/0", [], ["192.0.2.1"]],
    ];
    for (const [NO_PROXY, direct, proxied] of exemptions) {
        it(`is none for just the hosts that NO_PROXY="${NO_PROXY}" exempts`, () => {
            const isDirect = (host: string) => !chosen(`https://${host}`, { ...both, NO_PROXY });
            assert.deepEqual([...direct, ...proxied].filter(isDirect), direct);
        });
    }

    it("is refused without its password if it is no HTTP URL", () => {
        for (const HTTPS_PROXY of [
            "socks5://u:hunter2@p:1",
            "http://u:hunter2%@p",
            "http://u:1/hunter2@p",
            "u:hunter2@",
        ])
            assert.throws(
                () => chosen("https://a", { HTTPS_PROXY }),
                ({ message }: Error) => /^HTTPS_PROXY is ".*Give a URL/.test(message) && !message.includes("hunter2"),
            );
    });
});

describe("a bucket behind a proxy", () => {
    const s3 = s3Double();
    const folder = scratchFolder();
    const { setVariables } = isolated();
    let asked: string[];
    const proxy = loopbackProxy((target) => asked.push(target));
    let ca: Awaited<ReturnType<typeof privateCa>>;
    let secure: Server;

    const plainHost = () => `s3.test:${new URL(s3.url()).port}`;
    const logIn = (login: string) => {
        const url = `http://${login}@127.0.0.1:${portOf(proxy)}`;
        setVariables({ https_proxy: url, http_proxy: url, no_proxy: undefined, NO_PROXY: undefined });
    };
    const open = (endpoint: string, trusted = ca.root) =>
        openS3With({ endpoint, caSecretName: "ca" }, { "ca.crt": trusted });

    before(async () => {
        ca = await privateCa("s3.test", mappedLoopback);
        secure = createServer(ca.server, (client) =>
            pipeline(client, connect(Number(new URL(s3.url()).port), "127.0.0.1"), client, () => {}),
        );
        for (const server of [proxy, secure]) await once(server.listen(0, "127.0.0.1"), "listening");
    });
    after(() => {
        proxy.close().closeAllConnections();
        secure.close();
    });
    beforeEach(() => {
        asked = [];
        logIn("user:p%40ss");
    });

    const large = Buffer.alloc(8 * 2 ** 20 + 5, "a period of 23 letters.");
    const endpoints = {
        HTTP: () => `http://${plainHost()}`,
        HTTPS: () => `https://s3.test:${portOf(secure)}`,
        "HTTPS at an IPv6 address": () => `https://[${mappedLoopback}]:${portOf(secure)}`,
    };
    for (const [name, endpoint] of Object.entries(endpoints)) {
        it(`is written, listed and read over ${name}`, async () => {
            const store = await open(endpoint());
            await store.put("two words/large", [large]);
            assert.deepEqual(await store.list(""), ["two words"]);
            assert.ok((await buffer((await store.get("two words/large"))!)).equals(large));
            assert.deepEqual([...new Set(asked.map((line) => line.split(" ")[1]))], [new URL(endpoint()).host]);
            if (name !== "HTTP") assert.ok(asked.length < s3.operations.length, "no tunnel was used again");
        });

        it(`blames the proxy, and hides its password, when that refuses ${name}`, async () => {
            logIn("user:hunter2");
            await assert.rejects((await open(endpoint())).list(""), ({ message }: Error) => {
                assert.match(message, /through the proxy 127\.0\.0\.1:\d+.*407.* Check HTTPS?_PROXY and NO_PROXY\.$/);
                return !message.includes("hunter2");
            });
        });
    }

    it("must still have a certificate for its own name, from the CA that is trusted", async () => {
        await assert.rejects(
            (await open(`https://other.test:${portOf(secure)}`)).list(""),
            /does not match certificate/,
        );
        await assert.rejects((await open(endpoints.HTTPS(), ca.sibling)).list(""), /set s3\.caSecretName/);
    });

    it("gets its role's credentials through the proxy too", async () => {
        s3.intercept = (_, response) => s3Error(response, 403, "AccessDenied", "no such role");
        writeFileSync(join(folder(), "token"), "token");
        setVariables({
            AWS_ROLE_ARN: "arn:role",
            AWS_WEB_IDENTITY_TOKEN_FILE: join(folder(), "token"),
            AWS_ENDPOINT_URL_STS: `http://${plainHost()}`,
        });
        const store = await openS3With({ endpoint: s3.url(), credentialsSecretName: undefined });
        await assert.rejects(store.list(""), /no such role/);
        assert.deepEqual(asked, [`POST ${plainHost()}`]);
    });
});
