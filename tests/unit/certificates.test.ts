import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { duplexPair } from "node:stream";
import { connect, createServer } from "node:tls";
import { createAuthority, issue } from "../../agent/adapters/signing";
import type { CertificateSpec } from "../../agent/contract/certificates";
import type { ClusterSpec } from "../../agent/contract/spec";
import type { PodContext } from "../../agent/core/pod-context";
import type { Credentials } from "../../agent/core/ports/network";
import type { KeyPair } from "../../agent/core/ports/pki";
import { type Authority, dueChange, rotated } from "../../agent/tls/authority";
import { splitPem } from "../../agent/tls/credentials";
import { expiryOf, reasonToIssue } from "../../agent/tls/policy";
import { renewalIntervalMs } from "../../agent/tls/renewal";
import { aSpec, aCertificateSpec } from "./support/cluster";
import { localPorts } from "./support/ports";

const plan = aCertificateSpec({
    commonName: "etcd server",
    organization: "coreos.com",
    hosts: ["*.peers.db.svc", "10.0.0.1", "fd00::1"],
});

async function anAuthority(): Promise<Authority> {
    const pair = await createAuthority();
    return {
        ...pair,
        trusted: pair.certificate,
        chain: "",
        externalCas: { server: "", client: "" },
        rotated: "",
        retired: "",
    };
}

async function credentialsFrom(authority: Authority, wanted: CertificateSpec = plan): Promise<Credentials> {
    const { certificate, key } = await issue(wanted, authority);
    return { cert: certificate + authority.chain, key, ca: authority.trusted };
}

/** Whether each side accepts the other in a real handshake, which runs in memory. */
function shakeHands(client: Credentials, server: Credentials): Promise<boolean> {
    const [near, far] = duplexPair();
    return new Promise<boolean>((resolve) => {
        createServer({ ...server, requestCert: true, rejectUnauthorized: false }, (socket) =>
            socket.on("error", () => {}).write(String(socket.authorized)),
        ).emit("connection", far);
        connect({ ...client, socket: near, servername: "m-0.peers.db.svc" })
            .on("data", (authorized) => resolve(String(authorized) === "true"))
            .on("error", () => resolve(false));
    }).finally(() => [near, far].forEach((end) => end.destroy()));
}

describe("certificates", () => {
    let authority: Authority;
    let leaf: KeyPair;
    before(async () => {
        authority = await anAuthority();
        leaf = await issue(plan, authority);
    });

    describe("when signed", () => {
        it("let a client and a member trust each other, and no stranger", async () => {
            const [member, client] = [
                await credentialsFrom(authority),
                await credentialsFrom(authority, aCertificateSpec()),
            ];
            const stranger = { ...(await credentialsFrom(await anAuthority())), ca: authority.trusted };
            assert.deepEqual([await shakeHands(client, member), await shakeHands(stranger, member)], [true, false]);
        });

        it("can sign nothing themselves, and a client's cannot serve", async () => {
            const client = new X509Certificate((await issue(aCertificateSpec(), authority)).certificate);
            assert.deepEqual([client.ca, client.keyUsage], [false, ["1.3.6.1.5.5.7.3.2"]]);
        });

        it("keep a common name with commas and signs as text", async () => {
            const commonName = "#a,O=b+c\\d";
            const { subject } = new X509Certificate(
                (await issue(aCertificateSpec({ commonName }), authority)).certificate,
            ).toLegacyObject();
            assert.deepEqual({ ...subject }, { CN: commonName });
        });

        it("never outlive their authority, and are then not renewed over and over", async () => {
            const long = aCertificateSpec({ lifetimeSeconds: 100 * 365 * 86_400 });
            const capped = await issue(long, authority);
            const end = expiryOf(authority.certificate);
            assert.deepEqual(expiryOf(capped.certificate), end);
            assert.equal(reasonToIssue(capped, long, authority.certificate, end.getTime() - 1000), undefined);
        });
    });

    describe("are issued again", () => {
        const reason = (change: Partial<CertificateSpec> = {}, present: Partial<KeyPair> = leaf, secondsLeft = 9000) =>
            reasonToIssue(
                present,
                { ...plan, ...change },
                authority.certificate,
                expiryOf(leaf.certificate).getTime() - secondsLeft * 1000,
            );

        it("after two thirds of their life, and not before", () => {
            assert.equal(reason({}, leaf, 3010), undefined);
            assert.match(reason({}, leaf, 2990)!, /two thirds/);
        });

        it("when they are missing or damaged", () => {
            assert.match(reason({}, {})!, /none/);
            assert.match(reason({}, { ...leaf, key: authority.key })!, /key did not match/);
        });

        it("when a name is added, removed or changed, but not for another order", () => {
            const changes = [
                { hosts: [...plan.hosts, "more"] },
                { hosts: plan.hosts.slice(1) },
                { hosts: plan.hosts.with(1, "10.0.0.2") },
                { commonName: "other" },
                { organization: undefined },
            ];
            for (const change of changes) assert.match(reason(change)!, /names changed/);
            assert.equal(reason({ hosts: plan.hosts.toReversed() }), undefined);
        });

        it("when their lifetime or authority changes", async () => {
            assert.match(reason({ lifetimeSeconds: 600 })!, /lifetime changed/);
            assert.match(reason({}, await issue(plan, await anAuthority()))!, /the CA changed/);
        });

        it("with several tries in the last third of even the shortest life", () => {
            const { certificates } = aSpec();
            const brief = aSpec({
                certificates: { ...certificates, clients: [aCertificateSpec({ lifetimeSeconds: 60 })] },
            });
            assert.deepEqual([brief, aSpec()].map(renewalIntervalMs), [3000, 60_000]);
        });
    });

    describe("through a rotation of the authority", () => {
        it("let old and new trust each other both ways, even after a second rotation", async () => {
            const second = await rotated(localPorts.pki, authority, await createAuthority(), new Date());
            const third = await rotated(localPorts.pki, second, await createAuthority(), new Date());
            assert.equal(splitPem(third.trusted).length, 3);
            const old = await credentialsFrom(authority);
            for (const next of [await credentialsFrom(second), await credentialsFrom(third)]) {
                assert.deepEqual([await shakeHands(old, next), await shakeHands(next, old)], [true, true]);
            }
        });

        it("rotate before they retire, and once for each request", async () => {
            const due = (triggers: ClusterSpec["triggers"], done: Partial<Authority> = {}) =>
                dueChange({} as PodContext, aSpec({ triggers }), { ...authority, ...done });
            const both = { rotateCa: "a", retireCa: "b" };
            const changes = [
                due(both),
                due(both, { rotated: "a" }),
                due(both, { rotated: "a", retired: "b" }),
                due({}, { rotated: "a", retired: "b" }),
            ];
            assert.deepEqual(await Promise.all(changes), ["rotate", "retire", undefined, undefined]);
        });
    });

    describe("from the user's own authority", () => {
        function due(pair: KeyPair | undefined): Promise<string | undefined> {
            const data = pair && { "tls.crt": btoa(pair.certificate), "tls.key": btoa(pair.key) };
            const context = {
                ...localPorts,
                namespace: "db",
                api: { now: () => new Date(), find: async () => data && { data } },
            } as unknown as PodContext;
            const certificates = { ...aSpec().certificates, suppliedAuthoritySecretName: "mine" };
            return dueChange(context, aSpec({ certificates }), authority);
        }

        it("rotate when its Secret holds another", async () => {
            assert.deepEqual([await due(authority), await due(await createAuthority())], [undefined, "rotate"]);
        });

        it("are refused with the flaw of that Secret", async () => {
            await assert.rejects(due(undefined), /tls\.caSecretName is "mine", but it does not exist/);
            await assert.rejects(due(leaf), /not a CA certificate/);
            await assert.rejects(due({ ...authority, key: leaf.key }), /does not belong/);
            await assert.rejects(due({ certificate: "text", key: "" }), /lacks a readable/);
        });
    });
});
