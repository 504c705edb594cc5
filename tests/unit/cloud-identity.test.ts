import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { keysIn } from "../../agent/adapters/stores/s3/keys";
import { loopbackServer } from "./support/loopback";
import { s3Double } from "./support/s3-double";
import { scratchFolder } from "./support/scratch";
import { assertStoreError, isolated, openS3With, s3Secret } from "./support/stores";

describe("a pod's S3 credentials", () => {
    const folder = scratchFolder();
    const isolation = isolated();
    const s3 = s3Double();
    let asked: Record<string, string | undefined>[];
    let [status, lifeMinutes] = [0, 0];
    const url = loopbackServer(({ method, headers: { authorization } }, body, response) => {
        asked.push(method === "GET" ? { authorization } : Object.fromEntries(new URLSearchParams(body.toString())));
        if (status !== 200) return response.writeHead(status).end("<Error><Code>AccessDenied</Code></Error>");
        const Expiration = new Date(Date.now() + lifeMinutes * 60_000).toISOString();
        const grant = { AccessKeyId: `00${asked.length}`, SecretAccessKey: "secret", Expiration };
        if (method === "GET") return response.end(JSON.stringify({ ...grant, Token: "session" }));
        const element = (name: string, content: string): string => `<${name}>${content}</${name}>`;
        const fields = Object.entries({ ...grant, SessionToken: "session" }).map((field) => element(...field));
        const result = element("AssumeRoleWithWebIdentityResult", element("Credentials", fields.join("")));
        return response.end(element("AssumeRoleWithWebIdentityResponse", result));
    });
    const tokenFile = (): string => join(folder(), "token");
    const open = (variables: Record<string, string | undefined>, region = "eu-west-1") => {
        isolation.setVariables(variables);
        s3.intercept = (_, response) => response.writeHead(204).end();
        return openS3With({ endpoint: s3.url(), region, credentialsSecretName: undefined });
    };
    const role = () => ({
        AWS_ROLE_ARN: "arn:role",
        AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile(),
        AWS_ENDPOINT_URL_STS: url(),
    });
    const podIdentity = () => ({
        AWS_CONTAINER_CREDENTIALS_FULL_URI: url(),
        AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: tokenFile(),
    });
    /** The key and the session of each request to the bucket. */
    const used = () =>
        s3.requests.map(
            ({ headers }) =>
                `${/Credential=([^/]+)/.exec(headers.authorization!)![1]} ${headers["x-amz-security-token"]}`,
        );

    beforeEach(() => {
        [asked, status, lifeMinutes] = [[], 200, 60];
        writeFileSync(tokenFile(), "first+token");
    });

    it("are both keys without their newlines, or none", () => {
        const keys = { AWS_ACCESS_KEY_ID: "id\n", AWS_SECRET_ACCESS_KEY: "secret\r\n", AWS_SESSION_TOKEN: "" };
        assert.deepEqual(keysIn(keys), { accessKeyId: "id", secretAccessKey: "secret", sessionToken: undefined });
        assert.equal(keysIn({ ...keys, AWS_SECRET_ACCESS_KEY: "\n" }), undefined);
    });

    it("are its keys rather than its role", async () => {
        await (await open({ ...role(), ...s3Secret })).delete("a");
        assert.deepEqual([used(), asked], [["the-key-id undefined"], []]);
    });

    it("come from its role, which is assumed once while the grant lasts", async () => {
        writeFileSync(tokenFile(), "first+token\n");
        const store = await open({ ...role(), AWS_DEFAULTS_MODE: "auto" });
        for (const key of ["a", "b"]) await store.delete(key);
        assert.deepEqual(used(), ["001 session", "001 session"]);
        assert.deepEqual(
            asked.map(({ Action, RoleArn, WebIdentityToken }) => [Action, RoleArn, WebIdentityToken]),
            [["AssumeRoleWithWebIdentity", "arn:role", "first+token"]],
        );
    });

    it("are renewed shortly before they expire, with the token that the kubelet wrote since", async () => {
        lifeMinutes = 2;
        const store = await open(role());
        await store.delete("a");
        writeFileSync(tokenFile(), "second");
        await store.delete("a");
        assert.notEqual(used()[0], used()[1]);
        assert.equal(asked.at(-1)?.WebIdentityToken, "second");
    });

    it("come from the STS of the region's partition", async () => {
        const store = await open({ ...role(), AWS_ENDPOINT_URL_STS: undefined }, "cn-north-1");
        await assertStoreError(store.delete("a"), /gets no credentials, since https:\S+ cannot be reached/);
        assert.deepEqual([...new Set(isolation.lookedUp)], ["sts.cn-north-1.amazonaws.com.cn"]);
    });

    it("come from the node's agent under Pod Identity, and never through a proxy", async () => {
        // The SDK accepts the agent only at its own address or the loopback, which no proxy is used for anyway.
        await (await open({ ...podIdentity(), HTTP_PROXY: "http://127.0.0.1:1" })).delete("a");
        assert.deepEqual([used(), asked], [["001 session"], [{ authorization: "first+token" }]]);
    });

    for (const [name, identity, reason] of [
        ["STS", role, /refuses the identity \(403.*AccessDenied/],
        ["the node's agent", podIdentity, /status: 403/],
    ] as const) {
        it(`are refused by ${name} at once, with the reason and without the token`, async () => {
            status = 403;
            const attempt = (await open(identity())).delete("a");
            await assertStoreError(attempt, reason);
            await assert.rejects(attempt, ({ message }: Error) => !message.includes("first"));
            assert.equal(asked.length, 1);
        });

        it(`are waited for while ${name} is down for two minutes`, async () => {
            status = 503;
            isolation.onPause = () => isolation.elapsedMs > 120_000 && (status = 200);
            await (await open(identity())).delete("a");
            assert.deepEqual([used().length, status], [1, 200]);
        });
    }

    it("are asked of the user when the pod has no identity, and never of the node's metadata service", async () => {
        const store = await open({ AWS_EC2_METADATA_SERVICE_ENDPOINT: url(), AWS_DEFAULTS_MODE: "auto" });
        await assertStoreError(store.delete("a"), /Set s3\.credentialsSecretName/);
        assert.deepEqual(asked, []);
    });
});
