// Google's and Azure's identities and error replies, which no emulator has. Every service is a mock on the loopback.
import assert from "node:assert/strict";
import { createHash, createVerify, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { mock } from "node:test";
import tls from "node:tls";
import { credentialsIn } from "../../agent/adapters/stores/azure/keys";
import type { Store } from "../../agent/backup/store";
import { type Handler, loopbackServer } from "./support/loopback";
import { privateCa } from "./support/private-ca";
import { loopbackProxy } from "./support/proxy";
import { scratchFolder } from "./support/scratch";
import { assertRefusal, assertStoreError, isolated, large, openWith, partBytes, write } from "./support/stores";

const json = (response: ServerResponse, status: number, body: object) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** A store's endpoint and a token service, at names that only a test or its proxy can resolve. */
function mockCloud(grant: Handler, deleted: number) {
    const cloud = {
        isolation: isolated(),
        requests: [] as IncomingMessage[],
        asked: [] as { request: IncomingMessage; form: Record<string, string> }[],
        proxied: [] as string[],
        tokenStatus: 200,
        answer: undefined as Handler | undefined,
        tokens: () => cloud.requests.map(({ headers }) => headers.authorization),
        endpoint: () => store().replace("127.0.0.1", "store.test"),
        identityHost: () => new URL(identity()).host.replace("127.0.0.1", "identity.test"),
        useProxy() {
            const address = `user:p%40ss@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
            cloud.isolation.setVariables({ HTTP_PROXY: address, HTTPS_PROXY: address.replace("user", "http://user") });
        },
    };
    const store = loopbackServer((request, body, response) => {
        cloud.requests.push(request);
        return cloud.answer ? cloud.answer(request, body, response) : response.writeHead(deleted).end();
    });
    const identity = loopbackServer((request, body, response) => {
        if (request.url!.endsWith("openid-configuration")) return grant(request, body, response);
        cloud.asked.push({ request, form: Object.fromEntries(new URLSearchParams(body.toString())) });
        if (cloud.tokenStatus === 200) return grant(request, body, response);
        return json(response, cloud.tokenStatus, { error: "invalid_grant", error_description: "No such identity." });
    });
    const proxy = loopbackProxy((target) => cloud.proxied.push(target.replace(/:\d+$/, "")));
    before(() => once(proxy.listen(0, "127.0.0.1"), "listening"));
    after(() => proxy.close().closeAllConnections());
    beforeEach(() => {
        Object.assign(cloud, { requests: [], asked: [], proxied: [], tokenStatus: 200, answer: undefined });
        cloud.isolation.hosts = ["store.test", "identity.test"];
    });
    return cloud;
}

function behavesAsIdentity(name: string, cloud: ReturnType<typeof mockCloud>, open: () => Promise<Store>): void {
    it(`fails at once, with the service's reason, if ${name} is refused`, async () => {
        cloud.tokenStatus = 400;
        await assertStoreError(
            (await open()).delete("a"),
            /refuses the identity \(400.*No such identity.* (Check|Set) /,
        );
        assert.deepEqual([cloud.asked.length, cloud.requests], [1, []]);
    });

    it(`waits while the service for ${name} is down for two minutes`, async () => {
        cloud.tokenStatus = 503;
        let pauses = 0;
        cloud.isolation.onPause = () => (pauses++, cloud.isolation.elapsedMs > 120_000 && (cloud.tokenStatus = 200));
        await (await open()).delete("a");
        assert.deepEqual([cloud.tokens(), cloud.asked.length], [["Bearer granted"], pauses + 1]);
    });
}

const token = { access_token: "granted", token_type: "Bearer", expires_in: 3600 };

describe("a store in Google Cloud Storage", () => {
    const cloud = mockCloud((_, __, response) => json(response, 200, token), 204);
    const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const spec = () => ({ bucket: "backups", prefix: "", endpoint: cloud.endpoint() });
    const withKey = (key: object) =>
        openWith(
            { gcs: { ...spec(), credentialsSecretName: "gcs" } },
            {
                note: "no key",
                "any name": JSON.stringify({ ...key, token_uri: `http://${cloud.identityHost()}/token` }),
            },
        );
    const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
    const asServiceAccount = () => withKey({ type: "service_account", client_email: "backups@test", private_key });
    const asPod = () => openWith({ gcs: spec() });
    beforeEach(() => cloud.isolation.setVariables({ GCE_METADATA_HOST: cloud.identityHost() }));

    it("gets the pod's token from the metadata server once, and never through a proxy", async () => {
        cloud.useProxy();
        const store = await asPod();
        for (const key of ["a", "b"]) await store.delete(key);
        assert.deepEqual(cloud.tokens(), ["Bearer granted", "Bearer granted"]);
        assert.deepEqual(
            cloud.asked.map(({ request }) => [request.url, request.headers["metadata-flavor"]]),
            [["/computeMetadata/v1/instance/service-accounts/default/token", "Google"]],
        );
        assert.deepEqual(cloud.proxied, ["DELETE store.test", "DELETE store.test"]);
    });

    it("gets a token for the key in a Secret, through the proxy", async () => {
        cloud.useProxy();
        await (await asServiceAccount()).delete("a");
        const [header, claims, signature] = cloud.asked[0]!.form.assertion!.split(".");
        assert.ok(createVerify("sha256").update(`${header}.${claims}`).verify(publicKey, signature!, "base64url"));
        assert.match(Buffer.from(claims!, "base64url").toString(), /"iss":"backups@test".*devstorage\.read_write/);
        assert.deepEqual(
            [cloud.tokens(), cloud.proxied],
            [["Bearer granted"], ["POST identity.test", "DELETE store.test"]],
        );
    });

    it("gets a token for a user's login", async () => {
        await (
            await withKey({ type: "authorized_user", client_id: "i", client_secret: "s", refresh_token: "r" })
        ).delete("a");
        assert.deepEqual([cloud.asked[0]!.form.refresh_token, cloud.tokens()], ["r", ["Bearer granted"]]);
    });

    it("says what a Secret lacks, and shows nothing of a broken key", async () => {
        await assert.rejects(
            withKey({ type: "other" }),
            /gcs\.credentialsSecretName needs a service account's JSON key/,
        );
        const attempt = (await withKey({ type: "service_account", client_email: "a", private_key: "hunter2" })).delete(
            "a",
        );
        await assertStoreError(attempt, /^(?!.*hunter2).*gets no credentials.* key is whole/);
    });

    behavesAsIdentity("the pod's identity", cloud, asPod);
    behavesAsIdentity("a key", cloud, asServiceAccount);

    it("is refused what its role or a retention policy does not allow, but not for a bad token", async () => {
        const store = await asPod();
        const answer = (code: number, reason: string) =>
            (cloud.answer = (_, __, response) =>
                json(response, code, { error: { code, message: "So.", errors: [{ reason }] } }));
        answer(403, "forbidden");
        await assertRefusal(
            write(store, "a"),
            /^gs:\/\/backups\/ at \S+ answers 403 \(forbidden: So\.\)\. Check the cred/,
        );
        await assertStoreError(store.get("a"), /answers 403 .*So\./);
        answer(403, "retentionPolicyNotMet");
        await assertRefusal(store.delete("a"), /retention policy/);
        answer(401, "authError");
        await assertStoreError(store.delete("a"), /401.* Check the credentials/);
        assert.equal(cloud.requests.length, 4);
    });

    it("repeats a part of which only some was kept, and notices an object that differs", async () => {
        const md5 = createHash("md5").update(large).digest("base64");
        cloud.answer = ({ method, headers }, _, response) => {
            if (method !== "PUT")
                return response.writeHead(200, { location: "https://public.test/session?id=1" }).end();
            if (headers["x-goog-hash"] === `md5=${md5}`) return json(response, 200, { name: "a", md5Hash: "other" });
            const kept = cloud.requests.length === 2 ? 2 ** 18 - 1 : /-(\d+)/.exec(headers["content-range"]!)![1];
            return response.writeHead(308, { range: `bytes=0-${kept}` }).end();
        };
        await assertStoreError((await asPod()).put("a", [large]), /stored other bytes than were sent/);
        const first = `bytes 0-${partBytes - 1}/*`;
        assert.deepEqual(
            cloud.requests.slice(1).map(({ method, headers }) => headers["content-range"] ?? method),
            [
                first,
                first,
                `bytes ${partBytes}-${2 * partBytes - 1}/*`,
                `bytes ${2 * partBytes}-${large.length - 1}/${large.length}`,
                "DELETE",
            ],
        );
    });

    it("reads every page of a listing, and takes no web page for one", async () => {
        cloud.answer = ({ url }, _, response) =>
            json(response, 200, {
                kind: "storage#objects",
                ...(url!.includes("pageToken=2")
                    ? { prefixes: ["a/"] }
                    : { items: [{ name: "b" }], nextPageToken: "2" }),
            });
        assert.deepEqual(await (await asPod()).list(""), ["a", "b"]);
        cloud.answer = (_, __, response) => response.end("<html>Sign in</html>");
        await assertStoreError((await asPod()).list(""), /does not answer as Cloud Storage does\. Check gcs\.endpoint/);
    });
});

describe("a store in Azure Blob Storage", () => {
    const folder = scratchFolder();
    let front: tls.Server;
    let ca: Awaited<ReturnType<typeof privateCa>>;
    const authority = () => `https://identity.test:${(front.address() as AddressInfo).port}`;
    const cloud = mockCloud(({ method }, _, response) => {
        const base = `${authority()}/tenant`;
        const endpoints = {
            authorization_endpoint: `${base}/authorize`,
            token_endpoint: `${base}/token`,
            jwks_uri: `${base}/keys`,
        };
        return json(response, 200, method === "POST" ? token : { ...endpoints, issuer: `${base}/v2.0` });
    }, 202);
    const spec = () => ({ account: "acme", container: "backups", prefix: "", endpoint: cloud.endpoint() });
    const withSecret = (secret: Record<string, string>) =>
        openWith({ azure: { ...spec(), credentialsSecretName: "azure" } }, secret);
    const ids = () => ({ AZURE_TENANT_ID: "tenant", AZURE_CLIENT_ID: "client", AZURE_AUTHORITY_HOST: authority() });
    const asPrincipal = () => withSecret({ ...ids(), AZURE_CLIENT_SECRET: "hunter2" });
    function asPod(): Promise<Store> {
        writeFileSync(join(folder(), "token"), "federated\n");
        cloud.isolation.setVariables({ ...ids(), AZURE_FEDERATED_TOKEN_FILE: join(folder(), "token") });
        return openWith({ azure: spec() });
    }

    // Azure's library accepts only a token service with HTTPS and a public CA.
    before(async () => {
        ca = await privateCa("identity.test");
        front = tls.createServer(ca.server, (client) =>
            pipeline(client, connect(Number(cloud.identityHost().split(":")[1]), "127.0.0.1"), client, () => {}),
        );
        await once(front.listen(0, "127.0.0.1"), "listening");
    });
    after(() => front.close());
    beforeEach(() => {
        const { createSecureContext } = tls;
        mock.method(tls, "createSecureContext", (options) => createSecureContext({ ...options, ca: ca.root }));
    });

    it("exchanges the pod's federated token once, through the proxy", async () => {
        cloud.useProxy();
        const store = await asPod();
        for (const key of ["a", "b"]) await store.delete(key);
        assert.deepEqual(cloud.tokens(), ["Bearer granted", "Bearer granted"]);
        assert.deepEqual(
            cloud.asked.map(({ form }) => [form.client_id, form.client_assertion, form.scope?.split(" ")[0]]),
            [["client", "federated", "https://storage.azure.com/.default"]],
        );
        assert.deepEqual([...new Set(cloud.proxied)], ["CONNECT identity.test", "DELETE store.test"]);
    });

    it("gets a token for the service principal in a Secret, whatever form the proxy's address has", async () => {
        cloud.isolation.setVariables({ HTTPS_PROXY: "127.0.0.1:1", NO_PROXY: "test" });
        await (await asPrincipal()).delete("a");
        assert.deepEqual([cloud.asked[0]!.form.client_secret, cloud.tokens()], ["hunter2", ["Bearer granted"]]);
    });

    behavesAsIdentity("the pod's identity", cloud, asPod);
    behavesAsIdentity("a service principal", cloud, asPrincipal);

    it("asks the user for credentials when the pod has no identity", async () => {
        await assertStoreError((await openWith({ azure: spec() })).delete("a"), /Set azure\.credentialsSecretName/);
        assert.deepEqual([cloud.asked, cloud.isolation.lookedUp], [[], []]);
    });

    it("finds a key or a SAS token in each of the usual Secrets", () => {
        const connection =
            "DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=a+b==;EndpointSuffix=core.windows.net";
        for (const secret of [
            { AZURE_STORAGE_KEY: "a+b==\n" },
            { azurestorageaccountkey: "a+b==" },
            { AZURE_STORAGE_CONNECTION_STRING: connection },
        ])
            assert.deepEqual(credentialsIn(secret), { accountKey: "a+b==" });
        for (const secret of [
            { AZURE_STORAGE_SAS_TOKEN: "?sv=1&sig=s" },
            { AZURE_STORAGE_CONNECTION_STRING: "BlobEndpoint=https://a;SharedAccessSignature=sv=1&sig=s" },
        ])
            assert.deepEqual(credentialsIn(secret), { sasToken: "sv=1&sig=s" });
        assert.equal(credentialsIn({ AZURE_CLIENT_ID: "client", AZURE_STORAGE_KEY: "\n" }), undefined);
    });

    it("is refused what its role or an immutability policy does not allow, but not for a bad key", async () => {
        const store = await withSecret({ AZURE_STORAGE_SAS_TOKEN: "sig=hunter2" });
        const answer = (status: number, code: string) =>
            (cloud.answer = (_, __, response) =>
                response
                    .writeHead(status, { "content-type": "application/xml", "x-ms-error-code": code })
                    .end(`<Error><Code>${code}</Code><Message>So.\nRequestId:1</Message></Error>`));
        answer(403, "AuthorizationPermissionMismatch");
        await assertRefusal(
            write(store, "a"),
            /^azure:\/\/acme\/backups\/ at [^?\s]+ answers 403 \(AuthorizationPermissionMismatch: So\.\)\. Check the credentials and their permissions\.$/,
        );
        answer(409, "BlobImmutableDueToPolicy");
        await assertRefusal(store.delete("a"), /immutability policy/);
        answer(403, "AuthenticationFailed");
        await assertStoreError(store.delete("a"), /Check the credentials/);
        assert.deepEqual(
            cloud.requests.map(({ url }) => url),
            Array(3).fill("/backups/a?sig=hunter2"),
        );
        assert.equal(cloud.requests[0]!.headers["content-md5"], createHash("md5").update("a").digest("base64"));
    });

    it("waits out a gateway's error page, and takes no web page for a listing", async () => {
        cloud.answer = (_, __, response) =>
            response
                .writeHead(cloud.requests.length < 3 ? 502 : 200, { "content-type": "text/html" })
                .end("<html><hr>Sorry</html>");
        await assertStoreError(
            (await asPod()).list(""),
            /does not answer as Blob Storage does\. Check azure\.endpoint/,
        );
        assert.equal(cloud.requests.length, 3);
    });
});
