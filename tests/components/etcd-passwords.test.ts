import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import type { EtcdSpec } from "../../agent/contract/etcd";
import { EtcdCluster, type EtcdClusterArgs, EtcdLockserver, VaultEtcd } from "../../components";
import { memberPodIn, specIn } from "./support/clusters";
import { refusalOf, refuses } from "./support/mistakes";
import { type Run, type RunOptions, runProgram } from "./support/program";

const deploy = (args: EtcdClusterArgs, options?: RunOptions): Promise<Run> =>
    runProgram(() => new EtcdCluster("main", args), options);
const withUser = (web: object, more: object = {}): any => ({ auth: { users: { web } }, ...more });
const noCertificates = { tls: { requireClientCertificate: false } };
const passwordsIn = (run: Run): Record<string, string> => run.one("Secret", "main-passwords").inputs.stringData;

describe("etcd's passwords", () => {
    it("cost nothing where no user has one", async () => {
        const run = await deploy(withUser({}, { backup: { volumeClaimName: "backups" } }));
        assert.doesNotMatch(JSON.stringify(run.resources), /main-passwords|RandomPassword|requireClientCertificate/);
    });

    it("restart no member, and give the agent none while it has a certificate", async () => {
        const [without, run] = [await deploy({}), await deploy(withUser({ password: "hunter2" }))];
        assert.deepEqual(memberPodIn(run), memberPodIn(without));
        assert.deepEqual(passwordsIn(run), { users: '{"web":"hunter2"}' });
    });

    it("are generated for the agent and the client Secret where etcd takes no certificates", async () => {
        for (const tls of [{ enabled: false }, noCertificates.tls]) {
            const run = await deploy({ tls, auth: { enabled: true } });
            const { agent, users } = passwordsIn(run);
            assert.match(agent, /^generated-for/);
            assert.deepEqual(Object.keys(JSON.parse(users)), ["_quorate-client"]);
            assert.deepEqual(specIn<EtcdSpec>(run).access.users["_quorate-agent"], ["root"]);
            assert.deepEqual(run.outputs.values.userPasswords, {});
        }
    });

    for (const Component of [EtcdCluster, VaultEtcd, EtcdLockserver]) {
        it(`are in no plain state of ${Component.name}, and leave its StatefulSet plain`, async () => {
            const users = {
                plain: { password: "hunter2" },
                secret: { password: pulumi.secret("hunter3") },
                constructor: { generatePassword: true },
            };
            const run = await runProgram(() => new Component("main", { tls: { enabled: true }, auth: { users } }));
            assert.match(Object.values(run.outputs.values.userPasswords).sort().join(), /^gen.*,hunter2,hunter3$/);
            const visible = [run.outputs.visible, run.resources.map(({ visibleInputs }) => visibleInputs)];
            assert.doesNotMatch(JSON.stringify(visible), /hunter|generated-for/);
            assert.deepEqual(run.one("StatefulSet").visibleInputs, run.one("StatefulSet").inputs);
        });
    }

    it("are rotated one user at a time", async () => {
        const auth = { users: { a: { generatePassword: true }, b: { generatePassword: true } } };
        const run = await deploy({ auth, triggers: { rotatePasswords: { b: "2" } } });
        const keepers = ["a", "b"].map(
            (user) => run.one("RandomPassword", `main-user-${user}-password`).inputs.keepers,
        );
        assert.deepEqual(keepers, [undefined, { rotation: "2" }]);
    });

    it("are checked once they are known, and not shown", async () => {
        const password = pulumi.output("hunter2".repeat(11));
        const { message } = await refusalOf(() => new EtcdCluster("main", withUser({ password })));
        assert.match(message, /auth\.users\.web\.password is over 72 bytes/);
        assert.doesNotMatch(message, /hunter2/);
    });

    it("restart the members when etcd stops asking for certificates", async () => {
        assert.notDeepEqual(memberPodIn(await deploy(noCertificates)), memberPodIn(await deploy({})));
    });

    const rotating = (user: string): object => ({ triggers: { rotatePasswords: { [user]: "1" } } });
    refuses(EtcdCluster, [
        [withUser({}, noCertificates), "auth.users.web has no password", /tls.requireClientCertificate is false/],
        [withUser({ password: "" }, noCertificates), "auth.users.web.password is empty", /generatePassword/],
        [withUser({ password: 1234 }), "auth.users.web.password is not a string", /^\. Put it in quotes\.$/],
        [withUser({ password: "é".repeat(37) }), "auth.users.web.password is over 72 bytes", /Shorten/],
        [{ auth: { users: { web: "hunter2" } } }, "auth.users.web is not an object", /generatePassword/],
        [withUser({ password: "a", generatePassword: true }), "auth.users.web.generatePassword is true", /Keep one/],
        [withUser({ password: "a" }, rotating("web")), 'triggers.rotatePasswords.web is "1"', /is given/],
        [withUser({ generatePassword: true }, rotating("wbe")), 'triggers.rotatePasswords.wbe is "1"', /mean web/],
        [rotating("_quorate-agent"), 'triggers.rotatePasswords._quorate-agent is "1"', /Remove it/],
        [{ tls: { enabled: false, requireClientCertificate: true } }, "tls.requireClientCertificate is true", /no TLS/],
        [{ tls: { ...noCertificates.tls, clientSecretName: "a" } }, 'tls.clientSecretName is "a"', /Keep one/],
        [{ ...noCertificates, backend: "operator" }, "tls.requireClientCertificate is false", /operator cannot/],
    ]);
    refuses(VaultEtcd, [[withUser({}, noCertificates), "tls.requireClientCertificate is false", /storageConfig/]]);

    const spread = { localMemberIndex: 1, advertisePeerURLs: [1, 2, 3].map((n) => `http://site${n}.test:2380`) };
    refuses(EtcdLockserver, [
        [withUser({ password: "a" }), "tls.enabled is false", /Vitess logs in only by certificate/],
        [
            withUser({ generatePassword: true }, { ...spread, tls: { enabled: true } }),
            "auth.users.web.generatePassword is true",
            /same password in each/,
        ],
    ]);
});
