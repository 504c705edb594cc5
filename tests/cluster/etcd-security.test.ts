import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { inNodeNetwork } from "../../sandbox";
import { etcdctl, tlsIn } from "../../sandbox/clients/etcdctl";
import { run } from "../../sandbox/support/run";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { assertNoneFailed, underLoad } from "./support/load";
import { scenario } from "./support/scenario";

/** An HTTPS request from the control plane's network. It prints the status and the serial number of the server's certificate. */
function httpsProbe(options: object) {
    const script = (options) =>
        process
            .getBuiltinModule("https")
            .request({ ...options, rejectUnauthorized: false, timeout: 5000 }, (response: any) => {
                console.log(response.statusCode, response.socket.getPeerCertificate().serialNumber);
                process.exit(0);
            })
            .end("{}");
    return run(inNodeNetwork([process.execPath, "-"]), {
        input: `(${script})(${JSON.stringify({ method: "POST", ...options })})`,
    });
}

scenario("etcd-security", "etcd's certificates and users", (s) => {
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    const apps = s.kubectl.in(`${s.namespace}-apps`);
    let args: any = {
        namespace: s.namespace,
        secretNamespaces: [apps.namespace],
        tls: { lifetimeSeconds: 60, clientLifetimeSeconds: 60 },
    };
    const change = (more: object) => project.component("EtcdCluster", "db", (args = { ...args, ...more }));
    const quickly = ["--dial-timeout=2s", "--command-timeout=2s"];
    const get = (tls) => etcdctl(etcd.endpoint, tls, ["get", "/a", ...quickly]);
    const addressOf = async (member) => (await s.kubectl.pod(member)).status.podIP;

    it("serves a client that has the Secret's copy, and refuses one without a certificate", async () => {
        await s.addNamespace(apps.namespace);
        await change({}).up();
        const copy = tlsIn(await apps.secret("db-client-tls"));
        assert.equal(await etcdctl(etcd.endpoint, copy, ["put", "/a", "1"]), "OK\n");
        await assert.rejects(get({ ca: copy.ca }), /certificate required|broken pipe|connection reset/);
    });

    it("gives a client's certificate no power over the peer port or the agent", async () => {
        const [host, client] = [await addressOf("db-0"), await etcd.clientTls()];
        const peer = tlsIn(await s.kubectl.secret("db-peer-tls"));
        assert.match(await httpsProbe({ ...peer, host, port: 2380, path: "/members", method: "GET" }), /^200/);
        await assert.rejects(
            httpsProbe({ ...client, host, port: 2380, path: "/members", method: "GET" }),
            /bad certificate|socket hang up|ECONNRESET/,
        );
        assert.match(await httpsProbe({ ...client, host, port: 9781, path: "/db-0/report" }), /^403/);
    });

    it("renews every certificate and its copies before they expire, with no restart and no failed write", async () => {
        const before = await etcd.incarnations();
        const first = await etcd.clientTls();
        const expiry = Date.parse(new X509Certificate(first.cert).validTo);
        const served = async () =>
            httpsProbe({
                ...(await etcd.clientTls()),
                host: await addressOf("db-1"),
                port: 2379,
                path: "/v3/maintenance/status",
            });
        const firstServed = await served();
        const tally = await underLoad(etcd, async () => {
            await waitFor(
                "the copy to be renewed",
                60,
                async () => (await apps.secret("db-client-tls"))["tls.crt"] !== first.cert,
            );
            assert.ok(Date.now() < expiry);
            await waitFor("the first certificates to expire", 70, () => Date.now() > expiry + 2000);
        });
        assertNoneFailed(tally);
        assert.deepEqual(await etcd.incarnations(), before);
        assert.notEqual(await served(), firstServed);
        assert.match(await get(tlsIn(await apps.secret("db-client-tls"))), /^\/a\n1/);
        await assert.rejects(get(first), /expired certificate|deadline exceeded/);

        const { metadata, data } = await apps.get<any>("secret", "db-client-tls");
        const { validTo } = new X509Certificate(Buffer.from(data["tls.crt"], "base64"));
        assert.equal(metadata.annotations["quorate/expires"], new Date(validTo).toISOString());
        await project.expectNoDiff();
    });

    it("limits each declared user to its prefixes, with no restart", async () => {
        const before = await etcd.incarnations();
        const auth = {
            roles: { shop: { readWrite: ["/shop/"], read: ["/a"] } },
            users: { web: { roles: ["shop"], secretNamespaces: [apps.namespace] }, guest: {} },
        };
        await change({ tls: undefined }).up();
        await underLoad(etcd, () => change({ auth }).up());
        assert.deepEqual((await project.outputs<any>()).userSecretNames, {
            web: "db-user-web",
            guest: "db-user-guest",
        });
        const web = tlsIn(await apps.secret("db-user-web"));
        assert.equal(await etcdctl(etcd.endpoint, web, ["put", "/shop/x", "1"]), "OK\n");
        assert.match(await get(web), /^\/a\n1/);
        await assert.rejects(etcdctl(etcd.endpoint, web, ["put", "/a", "2"]), /permission denied/);
        await assert.rejects(get(tlsIn(await s.kubectl.secret("db-user-guest"))), /permission denied/);

        await change({ auth: { roles: { shop: { read: ["/shop/"] } }, users: { guest: { roles: ["shop"] } } } }).up();
        await assert.rejects(etcdctl(etcd.endpoint, web, ["get", "/shop/x"]), /permission denied/);
        const guest = tlsIn(await s.kubectl.secret("db-user-guest"));
        assert.match(await etcdctl(etcd.endpoint, guest, ["get", "/shop/x"]), /^\/shop\/x\n1/);
        await assert.rejects(get(guest), /permission denied/);
        assert.deepEqual(await etcd.incarnations(), before);
    });

    it("heals a lost volume with authentication on", () =>
        underLoad(etcd, async () => {
            await etcd.loseVolumes("db-2");
            await etcd.whole();
        }));

    it("rotates the CA while a client with the old Secret keeps working, until the old CA is retired", async () => {
        const old = await etcd.clientTls();
        const tally = await underLoad(etcd, () => change({ triggers: { rotateCa: "1" } }).up());
        assertNoneFailed(tally);
        const renewed = tlsIn(await apps.secret("db-client-tls"));
        assert.notEqual(new X509Certificate(renewed.cert).issuer, new X509Certificate(old.cert).issuer);
        assert.match(await get(old), /^\/a\n1/);

        await underLoad(etcd, () => change({ triggers: { rotateCa: "1", retireCa: "1" } }).up());
        assert.match(await get(renewed), /^\/a\n1/);
        await assert.rejects(
            get({ ...old, ca: renewed.ca }),
            /unknown certificate authority|certificate required|deadline exceeded/,
        );
    });
});
