import assert from "node:assert/strict";
import { Etcd } from "./support/etcd";
import { scenario } from "./support/scenario";

scenario("etcd-by-hand", "etcd without TLS, whose authentication is enabled by hand", (s) => {
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db", "http");
    const program = (more: object = {}) =>
        project.component("EtcdCluster", "db", { namespace: s.namespace, tls: { enabled: false }, ...more });
    const asRoot = (args: string[], input?: string) => etcd.client(["--user=root:by-hand", ...args], input);
    const auth = {
        roles: { app: { readWrite: ["/app/"] } },
        users: { app: { roles: ["app"], generatePassword: true } },
    };
    const asApp = async (...args: string[]) => {
        const { username, password } = await s.kubectl.secret("db-user-app");
        return etcd.client([`--user=${username}:${password}`, ...args]);
    };
    const causeAndRemedy = /authentication is on, and the agent cannot log in.*etcdctl --user root auth disable/;

    it("keeps every member in the Service, also after the leader is lost, and says what is wrong", async () => {
        await program().up();
        await etcd.client(["user", "add", "root:by-hand"]);
        await etcd.client(["auth", "enable"]);
        await s.kubectl.run(["delete", "pod", "--now", await etcd.leader()]);
        await etcd.whole(3, 60);
        for (const member of await etcd.names())
            await etcd.says(member, /^(leading|following), but .*the agent cannot log in/);

        const [{ endpoints }] = await s.kubectl.list<any>("endpointslices", "kubernetes.io/service-name=db-client");
        assert.equal(endpoints.filter(({ conditions }) => conditions.ready).length, 3);
        assert.equal(await asRoot(["put", "/app/a", "1"]), "OK");
        assert.match((await etcd.events("LockedOut")).at(-1), causeAndRemedy);
    });

    it("fails an update with the cause and the remedy, before it takes a member away", async () => {
        const before = await etcd.incarnations();
        assert.match(await program({ replicas: 1 }).failingUp(), causeAndRemedy);
        assert.deepEqual(await etcd.events("Removing"), []);
        assert.deepEqual(await etcd.incarnations(), before);
    });

    it("heals and updates again once authentication is disabled", async () => {
        const [follower] = await etcd.followers();
        await etcd.loseVolumes(follower);
        await etcd.says(follower, causeAndRemedy);
        await asRoot(["auth", "disable"]);
        await program().up();
        assert.equal(await etcd.on(follower, "get", "/app/a", "--print-value-only"), "1\n");
    });

    it("takes over authentication that stays on, once the agent's user is added by hand", async () => {
        const before = await etcd.incarnations();
        await etcd.client(["auth", "enable"]);
        const output = await program({ auth }).failingUp();
        assert.match(output, /add the user _quorate-agent with the role root/);
        assert.match(output, /passwords cross the network unencrypted/);
        const { agent } = await s.kubectl.secret("db-passwords");
        await asRoot(["user", "add", "_quorate-agent", "--interactive=false"], agent);
        await asRoot(["user", "grant-role", "_quorate-agent", "root"]);
        await etcd.says(await etcd.leader(), /^leading$/);
        await project.up();
        assert.equal(await asApp("put", "/app/b", "2"), "OK");
        assert.equal(await asRoot(["get", "/app/b", "--print-value-only"]), "2");
        assert.deepEqual(await etcd.incarnations(), before);
    });

    it("comes back from a destroy with its data and new passwords", async () => {
        const earlier = await s.kubectl.secret("db-passwords");
        await project.destroy();
        await project.up();
        assert.notEqual((await s.kubectl.secret("db-passwords")).agent, earlier.agent);
        assert.equal(await asApp("get", "/app/b", "--print-value-only"), "2");
    });

    it("turns authentication off when auth is removed, although the agent's Secret goes with it", async () => {
        await program().up();
        assert.equal(await etcd.client(["put", "/a", "1"]), "OK");
        assert.doesNotMatch(await etcd.client(["user", "list"]), /_quorate-agent/);
        assert.equal((await s.kubectl.secret("db-client-tls")).password, undefined);
    });

    it("lets the agent in by its certificate once TLS is on, with no need of root's password", async () => {
        await etcd.client(["auth", "enable"]);
        await program({ tls: { enabled: true }, auth: { enabled: true } }).up();
        assert.equal(await new Etcd(s.kubectl, "db").client(["get", "/a", "--print-value-only"]), "1");
    });

    it("goes from certificates and auth to neither in one update", async () => {
        await program().up();
        assert.equal(await etcd.client(["get", "/a", "--print-value-only"]), "1");
    });
});
