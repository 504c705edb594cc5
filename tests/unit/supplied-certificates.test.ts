import assert from "node:assert/strict";
import { createAuthority, crossSign } from "../../agent/adapters/signing";
import { TerminalError } from "../../agent/core/errors";
import { contentOf } from "../../agent/core/kubernetes/secrets";
import { changeAuthority, dueChange } from "../../agent/tls/authority";
import { allAuthorities, splitPem } from "../../agent/tls/credentials";
import { ensureCertificates, heldBack } from "../../agent/tls/renewal";
import { flawOf, leadsTo } from "../../agent/tls/sources";
import { tlsIn } from "../../sandbox/clients/etcdctl";
import { suppliedBy } from "../support/certificates";
import { aCertificateSpec } from "./support/cluster";
import { localPorts } from "./support/ports";

describe("supplied certificates", () => {
    const source = {
        secretName: "mine",
        argument: "tls.serverSecretName",
        hosts: ["db.example.com", "*.mysql.db", "192.0.2.1"],
    };
    let first, second;
    before(async () => {
        [first, second] = [await createAuthority(), await createAuthority()];
    });

    it("are refused for each flaw, by name", async () => {
        const good = tlsIn(await suppliedBy(first, source.hosts));
        const flaw = (change: object, demands: object = {}) =>
            flawOf({ ...good, ...change }, { ...source, ...demands }, "server", new Date());
        assert.equal(flaw({}), undefined);
        assert.match(flaw({ key: second.key }), /does not belong/);
        assert.match(flaw({ ca: second.certificate }), /does not hold the root/);
        assert.match(flaw({ ca: "" }), /does not hold the root/);
        assert.match(flaw({ cert: "" }), /lacks a readable/);
        assert.match(flaw(tlsIn(await suppliedBy(first, source.hosts, "old", -10))), /has expired/);
        assert.match(flaw(tlsIn(await suppliedBy(first, []))), /not for server authentication/);
        assert.match(
            flaw(tlsIn(await suppliedBy(first, ["*.example.com", "m-0.mysql.db"]))),
            /not valid for \*\.mysql\.db, 192\.0\.2\.1$/,
        );
        assert.match(flaw({}, { commonName: "etcd client" }), /common name is not "etcd client"/);
    });

    it("may come from an intermediate, whose root must be given", async () => {
        const [leaf, intermediate] = [
            (await suppliedBy(second, []))["tls.crt"],
            await crossSign(second.certificate, first),
        ];
        assert.equal(leadsTo(leaf + intermediate, first.certificate), true);
        assert.equal(leadsTo(leaf, intermediate + first.certificate), true);
        assert.equal(leadsTo(leaf, first.certificate), false);
        assert.equal(leadsTo(leaf, intermediate), false);
    });

    describe("in a cluster", () => {
        let secrets: Record<string, any>;
        const put = (name: string, content: Record<string, string>) =>
            (secrets[name] = {
                metadata: { name },
                data: Object.fromEntries(Object.entries(content).map(([key, text]) => [key, btoa(text)])),
            });
        const api = {
            namespace: "db",
            now: () => new Date(),
            find: async (_kind, name) => secrets[name],
            get: async (_kind, name) => secrets[name] ?? put(name, {}),
            patch: async (_kind, name, { data }) =>
                (secrets[name].data = Object.fromEntries(
                    Object.entries({ ...secrets[name].data, ...data }).filter(([, value]) => value),
                )),
        };
        const context: any = { ...localPorts, api, namespace: "db", recordEvent: async () => {} };
        const plan = (secretName: string, more = {}) => aCertificateSpec({ secretName, hosts: ["localhost"], ...more });
        const order = (triggers = {}, own = source) => ({
            triggers,
            certificates: {
                authoritySecretName: "ca",
                agent: plan("agent"),
                peer: plan("peer"),
                server: plan("server", { source: own }),
                clients: [plan("client")],
            },
        });
        const served = () => contentOf(secrets.server)["tls.crt"];
        const supply = async (authority) =>
            contentOf(put("mine", await suppliedBy(authority, source.hosts)))["tls.crt"];
        const trustsOthers = (name: string) => splitPem(contentOf(secrets[name])["ca.crt"]).slice(1);
        async function renew(wanted = order()) {
            const issued = await ensureCertificates(context, wanted);
            return issued;
        }
        let original: string;
        beforeEach(async () => {
            secrets = {};
            original = await supply(first);
            await renew();
        });

        it("are served, and their CA is trusted by clients alone", async () => {
            assert.equal(served(), original);
            assert.deepEqual(["client", "server", "peer", "agent"].map(trustsOthers), [
                [first.certificate],
                [],
                [],
                [],
            ]);
            const { authority, credentials } = await renew();
            // As in a release that knew no other CAs, so that its members count as current during an upgrade.
            assert.equal(
                allAuthorities((use) => credentials.get(use)),
                authority.trusted,
            );
        });

        it("are taken up when renewed", async () => {
            const renewed = await supply(first);
            const { authority } = await renew();
            assert.deepEqual([served(), await heldBack(context, order(), authority)], [renewed, undefined]);
        });

        it("wait for an update when their CA changes, and the old CA stays until it is retired", async () => {
            const next = await supply(second);
            const { authority } = await renew();
            assert.equal(served(), original);
            assert.match(await heldBack(context, order(), authority), /new CA/);
            assert.equal(await dueChange(context, order(), authority), "trust-external");
            await changeAuthority(context, order(), "trust-external");
            await renew();
            assert.deepEqual([served(), trustsOthers("client")], [next, [first.certificate, second.certificate]]);
            await changeAuthority(context, order({ retireCa: "1" }), "retire");
            await renew();
            assert.deepEqual([served(), trustsOthers("client")], [next, [second.certificate]]);
        });

        it("stay in use when their Secret is lost, which fails an update unless an issuer may yet fill it", async () => {
            delete secrets.mine;
            const { authority } = await renew();
            assert.equal(served(), original);
            const failure = (own) => dueChange(context, order({}, own), authority).catch((error) => error);
            assert.match(
                (await failure(source)).message,
                /tls\.serverSecretName gives the Secret mine, but it does not exist in db/,
            );
            assert.deepEqual(
                [
                    (await failure(source)) instanceof TerminalError,
                    (await failure({ ...source, issued: true })) instanceof TerminalError,
                ],
                [true, false],
            );
        });

        it("give way to the cluster's own once they are about to expire, or are no longer asked for", async () => {
            put("mine", await suppliedBy(first, source.hosts, "brief", 100));
            await renew();
            delete secrets.mine;
            const { authority } = await renew();
            assert.ok(leadsTo(served(), authority.certificate));
            await supply(first);
            await renew();
            assert.ok(leadsTo(served(), first.certificate));
            await renew(order({}, null));
            assert.ok(leadsTo(served(), authority.certificate));
        });
    });
});
