import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { createAuthority } from "../../agent/adapters/signing";
import type { EtcdSpec } from "../../agent/contract/etcd";
import type { KubernetesApi } from "../../agent/core/ports/kubernetes";
import { memberListFlag } from "../../agent/engines/etcd/config";
import { memberPasswords } from "../../agent/engines/etcd/passwords";
import type { Status } from "../../agent/engines/etcd/port";
import {
    type Inspection,
    obstaclesOf,
    type OldMember,
    unreachedBy,
    warningsOf,
} from "../../agent/engines/etcd/take-over/decide-checks";
import { isSignedBy } from "../../agent/engines/etcd/take-over/inspect";
import { markOld } from "../../agent/engines/etcd/take-over/member-list";
import { OldCluster } from "../../agent/engines/etcd/take-over/old-cluster";
import {
    readClientTls,
    readJwtKey,
    readLogins,
    readPeerAuthority,
    readPeerCertificate,
} from "../../agent/engines/etcd/take-over/secrets";
import { suppliedBy } from "../support/certificates";
import { aSpec, three } from "./support/cluster";

const specWith = (change: Partial<EtcdSpec> = {}, takeOver: object = {}) =>
    aSpec<EtcdSpec>({
        version: "3.6",
        clientTls: false,
        config: { "quota-backend-bytes": 1000 * 2 ** 20 },
        takeOver: { endpoints: [], ...takeOver },
        ...change,
    });

const old = (status: Partial<Status> = {}, change: Partial<OldMember> = {}): OldMember => ({
    ...{ id: "255", name: "old/a", peerUrls: ["http://a:2380"], clientUrls: [], isLearner: false },
    status: { version: "3.6.4", leader: "255", errors: [], dbSize: "1", ...status } as Status,
    ...change,
});

describe("the checks of a take-over", () => {
    const found = (inspection: Partial<Inspection>, spec = specWith()) =>
        obstaclesOf(spec, { members: [old()], auth: false, ...inspection });
    const access = { roles: {}, users: {} };
    const clients = { trustServer: true, areTrusted: true, knowName: true };
    const [tls, password] = [specWith({ clientTls: true }), { credentialsSecretName: "root" }];
    const cases: [Partial<Inspection>, EtcdSpec | undefined, RegExp][] = [
        [
            { members: [1, 2].map((hash) => old({}, { hash: { hash, compactRevision: "5" } })) },
            undefined,
            /data differs/,
        ],
        [{ members: [old({}, { servesV2: true })] }, undefined, /turn --enable-v2 off/],
        [{ auth: true, keyFits: false }, specWith({ access }, password), /are no JWTs/],
        [
            { auth: true, keyFits: false, signMethod: "RS256" },
            specWith({ access }, { ...password, jwtSecretName: "a" }),
            /did not sign/,
        ],
        [
            { members: [old({ version: "3.4.16" })] },
            undefined,
            /runs 3.4, which Quorate cannot join. Upgrade it to 3.5/,
        ],
        [{ members: [old({ version: "3.8.0" })] }, undefined, /runs 3.8, .* Upgrade Quorate/],
        [{ members: [old({ version: "3.5.21" })] }, undefined, /runs 3.5.21, .* 3.5.32 or later/],
        [{ members: [old({ version: "3.5.36" })] }, specWith({ version: "3.7" }), /runs 3.5. Set version to "3.6"/],
        [{ members: [old({ version: "3.7.1" })] }, undefined, /runs 3.7. Set version to "3.7"/],
        [{ members: [old(), old({ version: "3.7.1" })] }, undefined, /run 3.6 and 3.7. Finish that upgrade/],
        [
            { members: [old({}, { status: undefined, failure: "refused" })] },
            undefined,
            /does not answer \(refused\).*member remove ff/,
        ],
        [{ members: [old({}, { isLearner: true })] }, undefined, /is a learner/],
        [{ members: [old({}, { name: "m-0" })] }, undefined, /has the peer URL of a new one/],
        [{ members: [old({ leader: "0" })] }, undefined, /has no leader/],
        [{ members: [old({ errors: ["alarm:NOSPACE"] })] }, undefined, /reports alarm:NOSPACE/],
        [{ members: [old({ dbSize: String(800 * 2 ** 20) })] }, undefined, /over 80% of the new members' quota/],
        [{ members: [old({}, { peerUrls: ["https://a:2380"] })] }, undefined, /old peers use TLS/],
        [{}, specWith({}, { peerSecretName: "a" }), /peerSecretName is set, but the old peers use plain HTTP/],
        [{ auth: undefined }, undefined, /needs the role root/],
        [{ auth: true }, specWith({}, password), /Set auth.enabled to true/],
        [{ auth: true }, specWith({ access }), /the agent needs a password/],
        [{ auth: true, signMethod: "RS256" }, specWith({ access }, password), /takeOver.jwtSecretName/],
        [
            { auth: true, user: "admin" },
            specWith({ access: { roles: {}, users: { admin: [] } } }, password),
            /declare admin after/,
        ],
        [{}, specWith({ access }), /authentication off, and its clients would be shut out/],
        [{ clients }, undefined, /Set tls.enabled to true/],
        [{ clients: { ...clients, trustServer: false } }, tls, /tls.caSecretName, or a server certificate/],
        [{ clients: { ...clients, areTrusted: false } }, tls, /requireClientCertificate to false/],
    ];
    for (const [inspection, spec, words] of cases) {
        it(`refuse with ${words.source}`, () => {
            const [obstacle = "", ...others] = found(inspection, spec);
            assert.match(obstacle, words);
            assert.deepEqual(others, []);
        });
    }

    it("pass a sound cluster, also with the learner of earlier checks on its list", () => {
        const probe = old({}, { name: "", isLearner: true, status: undefined });
        assert.deepEqual(found({ members: [old({ version: "3.5.32" }), probe] }), []);
        assert.deepEqual(found({ clients, auth: true }, specWith({ clientTls: true, access })), []);
    });

    it("warn of clients that the second step would cut off", () => {
        const warnings = (spec: EtcdSpec, seen?: Inspection["clients"]) =>
            warningsOf(spec, { members: [], clients: seen }).join();
        assert.match(warnings(tls), /clients use no TLS/);
        assert.match(warnings(tls, { ...clients, knowName: false }), /tls.extraNames/);
        assert.equal(warnings(tls, clients) + warnings(specWith()), "");
    });

    it("name each old member that has not dialled a pod", () => {
        const members = [old(), old({}, { id: "16", name: "old/b" })];
        const [line, ...others] = unreachedBy(members, [
            { peerUrl: "x", callers: ["ff", "10"] },
            { peerUrl: "y", callers: ["ff"] },
        ]);
        assert.match(line, /^old\/b cannot reach y\./);
        assert.deepEqual(others, []);
    });

    it("tell an old member from a new one of the same name", () => {
        const context = { namespace: "db", pod: "m-0", members: () => three };
        const named = ["http://m-0.peers.legacy.svc:2380", "http://m-0.peers.db.svc:2380"].map((url) =>
            old({}, { name: "m-0", peerUrls: [url] }),
        );
        assert.equal(
            memberListFlag(markOld(context, specWith(), named)),
            "old/m-0=http://m-0.peers.legacy.svc:2380,m-0=http://m-0.peers.db.svc:2380",
        );
    });
});

describe("the Secrets of a take-over", () => {
    const holding = (content?: Record<string, string>) =>
        ({
            namespace: "db",
            now: () => new Date(),
            find: async () =>
                content && {
                    data: Object.fromEntries(Object.entries(content).map(([key, value]) => [key, btoa(value)])),
                },
        }) as unknown as KubernetesApi;
    const spec = {
        endpoints: [],
        credentialsSecretName: "a",
        clientSecretName: "b",
        peerSecretName: "c",
        peerCaSecretName: "d",
        jwtSecretName: "e",
    };

    it("give a password with and without its line break, for root unless another user is named", async () => {
        assert.deepEqual(await readLogins(holding({ "etcd-root-password": "pw\r\n" }), spec), [
            { name: "root", password: "pw" },
            { name: "root", password: "pw\r\n" },
        ]);
        assert.deepEqual(await readLogins(holding({ username: "admin\n", password: " pw" }), spec), [
            { name: "admin", password: " pw" },
        ]);
    });

    it("log the agent in before its own password does, only while its own user is being made", async () => {
        const api = holding({ password: "old", agent: "own", users: "{}" });
        const context = { cluster: "m", api: { ...api, get: api.find }, disk: { read: () => undefined } };
        async function firstTwoIn(phase: string) {
            const cache = {
                context,
                volume: { root: "/" },
                spec: { passwords: true, takeOver: spec },
                record: { takeOver: { phase } },
            };
            const tried = [];
            for await (const candidate of memberPasswords(cache as any).candidates()) tried.push(candidate);
            return tried.slice(0, 2);
        }
        const root = { name: "root", password: "old" };
        assert.deepEqual(await firstTwoIn("removing"), [root, "own"]);
        assert.deepEqual(await firstTwoIn("complete"), ["own", root]);
    });

    it("are read under the CoreOS operator's keys, and with a CA alone", async () => {
        const own = await suppliedBy(await createAuthority(), []);
        const coreos = {
            "etcd-client.crt": own["tls.crt"],
            "etcd-client.key": own["tls.key"],
            "etcd-client-ca.crt": own["ca.crt"],
        };
        assert.deepEqual(await readClientTls(holding(coreos), spec), {
            ca: own["ca.crt"],
            cert: own["tls.crt"],
            key: own["tls.key"],
        });
        assert.equal((await readClientTls(holding({ "ca.crt": own["ca.crt"] }), spec)).cert, undefined);
    });

    it("give a JWT key under any name, with the sign method for its kind", async () => {
        const key = generateKeyPairSync("ec", { namedCurve: "P-256" })
            .privateKey.export({ type: "pkcs8", format: "pem" })
            .toString();
        assert.deepEqual(await readJwtKey(holding({ any: key }), spec), { key, signMethod: "ES256" });
    });

    it("are refused with the argument, the flaw and the fix, and none of their content", async () => {
        const authority = await createAuthority();
        const leaf = await suppliedBy(authority, ["*.old.db.svc"]);
        const refusals: [Promise<unknown>, RegExp][] = [
            [readLogins(holding(), spec), /credentialsSecretName is "a", but db has no such Secret. Create it/],
            [readLogins(holding({ pass: "hunter2" }), spec), /it has no key password or etcd-root-password/],
            [readClientTls(holding({ ...leaf, "tls.key": authority.key }), spec), /its key does not belong/],
            [readClientTls(holding({ "ca.crt": "hunter2" }), spec), /its CA is not a PEM certificate/],
            [readJwtKey(holding({ key: "hunter2" }), spec), /jwtSecretName is "e", but its key is not readable/],
            [readPeerAuthority(holding(leaf), spec), /not a CA's. Give it as takeOver.peerSecretName/],
            [readPeerCertificate(holding(leaf), spec, "m-0.peers.db.svc"), /issue one for \*.peers.db.svc/],
        ];
        await Promise.all(
            refusals.map(([read, words]) =>
                assert.rejects(read, ({ message }) => words.test(message) && !message.includes("hunter2")),
            ),
        );
    });
});

describe("what else is told from the old cluster's answers", () => {
    it("compares only hashes that begin at the same compaction", () => {
        const members = ["5", "6"].map((compactRevision, hash) => old({}, { hash: { hash, compactRevision } }));
        assert.deepEqual(obstaclesOf(specWith(), { members, auth: false }), []);
    });

    it("warns of a certificate without the members' names", () => {
        const clients = { trustServer: true, areTrusted: true, knowName: true, knowMembers: false };
        assert.match(warningsOf(specWith({ clientTls: true }), { members: [], clients }).join(), /sync = "false"/);
    });

    it("knows the key that signed a token", () => {
        const newKey = () =>
            generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
                type: "pkcs8",
                format: "pem",
            }) as string;
        const [key, signed] = [newKey(), `${Buffer.from('{"alg":"ES256"}').toString("base64url")}.e30`];
        const token = `${signed}.${sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
        assert.deepEqual([isSignedBy(token, key), isSignedBy(token, newKey())], [true, false]);
    });

    it("does not take a cluster that was bootstrapped again, with the same id, for the one that was joined", async () => {
        const view = (revision: string) => {
            const etcd = { call: async () => ({ members: [], header: { clusterId: "1", revision } }), close() {} };
            const cluster = new OldCluster(
                {} as any,
                () => etcd as any,
                async () => ({ logins: [] }),
            );
            return cluster.view({
                spec: specWith(),
                known: { clusterId: "1", clientUrls: ["http://a:1"], revision: "90" },
            });
        };
        assert.deepEqual((await view("90")).members, []);
        await assert.rejects(view("1"), /started again without the data/);
    });
});
