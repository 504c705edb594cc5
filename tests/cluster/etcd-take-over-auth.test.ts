import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { createAuthority } from "../../agent/adapters/signing";
import { etcdctl } from "../../sandbox/clients/etcdctl";
import { inNodeNetwork } from "../../sandbox/node/network";
import { waitFor } from "../../sandbox/support/wait";
import { goProgram } from "../../sandbox/tools/go";
import { suppliedBy } from "../support/certificates";
import { Etcd } from "./support/etcd";
import { createSecret, OldEtcd } from "./support/old-etcd";
import { scenario } from "./support/scenario";

scenario("take-auth", "a take-over of one etcd member with passwords and JWTs, as Bitnami's chart makes it", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const etcd = new Etcd(kubectl, "db", "http");
    const secrets = { credentialsSecretName: "old", jwtSecretName: "old-jwt", peerSecretName: "old-peer" };
    const auth = { roles: { web: { readWrite: ["/web/"] } }, users: { web: { roles: ["web"], password: "declared" } } };
    const program = (takeOver: object | undefined, args: object = { auth }) =>
        project.component("EtcdCluster", "db", {
            ...{ namespace, version: "3.7", tls: { enabled: false }, ...args },
            takeOver: takeOver && { endpoints: [old.endpoint], ...takeOver },
        });
    let old: OldEtcd;
    let watched = "";
    let lease: string;
    const asApp = async (...args: string[]) =>
        (await etcdctl(old.endpoint, undefined, ["--user=app:by-hand", ...args])).trim();

    /** A client that runs until the scenario ends. */
    function keepRunning(args: string[], print: (text: string) => void = () => {}) {
        const command = [
            goProgram("etcd-3.7", "etcdctl"),
            `--endpoints=${old.endpoint}`,
            "--user=app:by-hand",
            ...args,
        ];
        const [program, ...rest] = inNodeNetwork(command);
        const child = spawn(program, rest, { stdio: ["ignore", "pipe", "inherit"] });
        child.stdout.setEncoding("utf8").on("data", print);
        s.atEnd(() => child.kill());
    }

    async function assertCarriedOn(step: string) {
        assert.equal(await asApp("put", "/app/step", step), "OK");
        await waitFor(`the watch to show ${step}`, 20, () => watched.includes(step));
        assert.match(
            await asApp("lease", "timetolive", lease, "--keys"),
            /remaining\(\d+s\), attached keys\(\[\/app\/held\]\)/,
        );
        await assert.rejects(asApp("put", "/elsewhere", "1"), /permission denied/);
    }

    it("starts with a user who holds a lease and a watch", async () => {
        const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
        const jwt = { "jwt-token.pem": privateKey.export({ type: "pkcs1", format: "pem" }).toString() };
        const peerCa = await createAuthority();
        const domains = [
            `old-headless.${namespace}.svc.cluster.local`,
            `db-peer.${namespace}.svc`,
            `db-peer.${namespace}.svc.cluster.local`,
        ];
        const peer = await suppliedBy(
            peerCa,
            domains.map((domain) => `*.${domain}`),
            "old peer",
        );
        const files = {
            ...jwt,
            "peer.crt": peer["tls.crt"],
            "peer.key": peer["tls.key"],
            "peer-ca.crt": peer["ca.crt"],
        };
        const flags = ["--auth-token=jwt,priv-key=/files/jwt-token.pem,sign-method=RS512,ttl=10m"];
        old = new OldEtcd(kubectl, { version: "3.7", replicas: 1, peerTls: true, files, flags });
        await old.start();
        await createSecret(kubectl, "old-jwt", jwt);
        await createSecret(kubectl, "old-peer", {
            "cert.pem": peer["tls.crt"],
            "key.pem": peer["tls.key"],
            "ca.crt": peer["ca.crt"],
        });
        await createSecret(kubectl, "old", { "etcd-root-password": "r00t\r\n" });
        for (const command of [
            ...["user add root:r00t", "user grant-role root root", "user add app:by-hand", "role add app"],
            ...["role grant-permission app --prefix readwrite /app/", "user grant-role app app", "auth enable"],
        ]) {
            await old.client(...command.split(" "));
        }
        old.login = ["--user=root:r00t"];
        lease = /lease (\w+) granted/.exec(await asApp("lease", "grant", "30"))[1];
        await asApp("put", "/app/held", "1", `--lease=${lease}`);
        keepRunning(["lease", "keep-alive", lease]);
        keepRunning(["watch", "/app/step", "--rev=1"], (text) => (watched += text));
        await assertCarriedOn("before");
    });

    it("asks for auth and for the key of the JWTs", async () => {
        const output = await program({ ...secrets, jwtSecretName: undefined }, {}).failingUp();
        assert.match(output, /The old cluster has authentication on\. Set auth\.enabled to true/);
        assert.match(output, /Give the Secret with that key as takeOver\.jwtSecretName/);
    });

    it("joins, and leaves users and roles as they were", async () => {
        const principals = async () => [
            await old.client("user", "list"),
            await old.client("role", "list"),
            await old.client("auth", "status"),
        ];
        const before = await principals();
        assert.match(await program(secrets).up(), /are made only in that second step/);
        assert.deepEqual(await old.voters(), ["db-0", "db-1", "db-2", "old-0"]);
        assert.deepEqual(await principals(), before);
        await assertCarriedOn("joined");
    });

    it("removes the old member, and adds the declared users to the old ones", async () => {
        await old.pointServiceAt({ "quorate/cluster": "db" });
        await program({ ...secrets, removeOldMembers: true }).up();
        await old.stop();
        assert.deepEqual(await old.voters(), ["db-0", "db-1", "db-2"]);
        await assertCarriedOn("removed");
        assert.equal(
            (await etcdctl(etcd.endpoint, undefined, ["--user=web:declared", "put", "/web/a", "1"])).trim(),
            "OK",
        );
    });

    it("rebuilds a member with none of the old Secrets", async () => {
        assert.match(
            await program({ ...secrets, abandon: true }).refused("preview"),
            /old members are being removed or are gone/,
        );
        await program(undefined).up();
        await kubectl.run(["delete", "secret", ...Object.values(secrets)]);
        await etcd.loseVolumes(await etcd.leader());
        await etcd.whole();
        await assertCarriedOn("rebuilt");
    });
});
