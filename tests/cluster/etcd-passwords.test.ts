import assert from "node:assert/strict";
import { inNodeNetwork } from "../../sandbox";
import { Backups } from "../../sandbox/clients/backups";
import { etcdctl, tlsIn } from "../../sandbox/clients/etcdctl";
import { containerPids, findPod } from "../../sandbox/faults";
import { run } from "../../sandbox/support/run";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

/** Logs in and reads a key through the JSON gateway, as APISIX and Patroni do. */
function readThroughGateway(options: { host: string; ca: string; name: string; password: string; key: string }) {
    const script = async ({ host, ca, name, password, key }) => {
        const post = (path: string, body: object, headers = {}) =>
            new Promise<any>((resolve, reject) => {
                const request = { host, port: 2379, path, ca, servername: "localhost", method: "POST", headers };
                process
                    .getBuiltinModule("https")
                    .request(request, (reply) => resolve(process.getBuiltinModule("stream/consumers").json(reply)))
                    .on("error", reject)
                    .end(JSON.stringify(body));
            });
        const { token } = await post("/v3/auth/authenticate", { name, password });
        const { kvs } = await post("/v3/kv/range", { key: btoa(key) }, { authorization: token });
        console.log(atob(kvs[0].value));
    };
    return run(inNodeNetwork([process.execPath, "-"]), { input: `(${script})(${JSON.stringify(options)})` });
}

scenario("etcd-passwords", "etcd with passwords, and TLS without client certificates", (s) => {
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    const apps = s.kubectl.in(`${s.namespace}-apps`);
    const given = `a "given" pass:wörd`;
    const roles = { app: { readWrite: ["/app/"] } };
    const web = { roles: ["app"], secretNamespaces: [apps.namespace] };
    const withPasswords = {
        tls: { requireClientCertificate: false },
        auth: {
            roles,
            users: { web: { ...web, generatePassword: true }, admin: { roles: ["root"], password: given } },
        },
    };
    let args: any = { namespace: s.namespace };
    const change = (more: object) => project.component("EtcdCluster", "db", (args = { ...args, ...more }));
    const logIn = async (secret: Record<string, string>, command: string[], { endpoint } = etcd) => {
        const login = [`--user=${secret.username}`, `--password=${secret.password}`];
        return (await etcdctl(endpoint, { ca: secret["ca.crt"] }, [...login, ...command])).trim();
    };
    const read = ["get", "/app/a", "--print-value-only"];

    it("starts with a user who has only a certificate, and one who sends a password beside it", async () => {
        const [s3] = await Promise.all([startS3(s), s.addNamespace(apps.namespace)]);
        const backup = { s3: await s3.argumentFor(s.kubectl), verify: true };
        await change({ auth: { roles, users: { web, admin: withPasswords.auth.users.admin } }, backup }).up();
        const admin = await s.kubectl.secret("db-user-admin");
        const login = [`--user=${admin.username}`, `--password=${admin.password}`];
        assert.equal(await etcdctl(etcd.endpoint, tlsIn(admin), [...login, "put", "/other", "0"]), "OK\n");
        await etcdctl(etcd.endpoint, tlsIn(await apps.secret("db-user-web")), ["put", "/app/a", "1"]);
    });

    it("refuses in preview to drop the certificates while that user has no password", async () => {
        const preview = await change({ tls: withPasswords.tls }).refused("preview");
        assert.match(preview, /auth\.users\.web has no password/);
    });

    it("moves to passwords in one update, for etcdctl and the JSON gateway", async () => {
        await change(withPasswords).up();
        const secret = await apps.secret("db-user-web");
        assert.equal(await logIn(secret, read), "1");
        await assert.rejects(logIn(secret, ["put", "/other", "1"]), /permission denied/);
        await assert.rejects(etcdctl(etcd.endpoint, tlsIn(secret), read), /user name is empty/);
        assert.equal(await logIn({ ...secret, username: "admin", password: given }, ["put", "/other", "1"]), "OK");
        assert.equal(await logIn(await s.kubectl.secret("db-client-tls"), ["put", "/other", "2"]), "OK");

        const host = (await s.kubectl.pod("db-0")).status.podIP;
        const login = { name: "web", password: secret.password };
        assert.equal(await readThroughGateway({ host, ca: secret["ca.crt"], ...login, key: "/app/a" }), "1\n");
        assert.deepEqual((await project.outputs<any>()).userPasswords, { web: secret.password, admin: given });
        assert.deepEqual(await etcd.events("LockedOut"), []);
    });

    it("rotates a user's password and the agent's with no restart, and shows none of them", async () => {
        const [before, old] = [await etcd.incarnations(), await apps.secret("db-user-web")];
        const output = await change({ triggers: { rotatePasswords: { web: "1", "_quorate-agent": "1" } } }).up();
        const secret = await apps.secret("db-user-web");
        assert.equal(await logIn(secret, read), "1");
        await assert.rejects(logIn(old, read), /authentication failed/);
        assert.deepEqual(await etcd.incarnations(), before);

        const shown = await Promise.all([
            project.run("stack", "export"),
            s.kubectl.run(["get", "statefulsets,pods,jobs,cronjobs,pvc,events", "-o", "json"]),
            s.kubectl.run(["logs", "--selector=quorate/cluster=db", "--all-containers", "--tail=-1"]),
            s.kubectl.run(["logs", "job/db-update"]),
        ]);
        const passwords = [secret.password, (await s.kubectl.secret("db-passwords")).agent, "pass:w"];
        for (const password of passwords) assert.ok(![output, ...shown].join().includes(password));
        await project.expectNoDiff();
    });

    it("heals a lost volume, and replaces a leader whose sidecar is frozen", async () => {
        await etcd.loseVolumes((await etcd.followers())[0]);
        await etcd.whole();
        const [sidecar] = containerPids(await findPod(s.namespace, await etcd.leader()), "agent");
        process.kill(sidecar, "SIGSTOP");
        await waitFor("a follower to take the leadership", 60, async () => {
            return (await etcd.events("LeaderReplaced")).length > 0;
        }).finally(() => process.kill(sidecar, "SIGCONT"));
        await etcd.whole();
    });

    it("restores a verified backup into a cluster with other passwords, and not into one with none", async () => {
        // Without this role, root is as in a snapshot from another installation.
        await logIn(await s.kubectl.secret("db-client-tls"), ["user", "revoke-role", "root", "quorate-user"]);
        const id = await new Backups(s.kubectl, "db").take();
        assert.match((await etcd.events("BackupVerified")).join(), new RegExp(`Restored ${id} into`));
        const restore = { s3: args.backup.s3, cluster: "db" };
        const auth = { roles, users: { web: { roles: ["app"], generatePassword: true } } };
        const copyArgs = { namespace: s.namespace, replicas: 1, tls: withPasswords.tls, restore };
        const target = s.project();
        const output = await target.component("EtcdCluster", "copy", copyArgs).failingUp();
        assert.match(output, /The snapshot has authentication on.*Set auth.enabled to true/);
        assert.match(output, /whoever can reach etcd can read and write every key/);
        await target.component("EtcdCluster", "copy", { ...copyArgs, auth }).up();
        const [copy, secret] = [new Etcd(s.kubectl, "copy"), await s.kubectl.secret("copy-user-web")];
        assert.equal(await logIn(secret, read, copy), "1");
        await assert.rejects(logIn({ ...secret, username: "admin", password: given }, read, copy), /failed/);
    });

    it("goes back to certificates, and takes the passwords away", async () => {
        const { password } = await apps.secret("db-user-web");
        await change({ tls: undefined, triggers: undefined, auth: { roles, users: { web } } }).up();
        const secret = await apps.secret("db-user-web");
        assert.deepEqual(Object.keys(secret), ["ca.crt", "tls.crt", "tls.key"]);
        assert.equal(await etcdctl(etcd.endpoint, tlsIn(secret), read), "1\n");
        await assert.rejects(etcdctl(etcd.endpoint, tlsIn(secret), [`--user=web:${password}`, ...read]), /failed/);
        assert.deepEqual((await etcd.client(["user", "list"])).split("\n"), ["etcd client", "root", "web"]);
    });
});
