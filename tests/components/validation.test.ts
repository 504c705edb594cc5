import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../components";
import { type DataComponent, dataComponents } from "./support/clusters";
import { type Mistake, mistakesIn, refusalOf, refuses } from "./support/mistakes";
import { later, runProgram } from "./support/program";

const urls = (...schemes: string[]): string[] =>
    schemes.map((scheme, index) => `${scheme}://e${index}.example.com:2380`);
const spread = { localMemberIndex: 1, advertisePeerURLs: urls("http", "http", "http") };
const many = (count: number): string[] => Array.from({ length: count }, (_, index) => `n${index}`);

describe("a mistake is named with its path, its value and the fix", () => {
    refuses(EtcdCluster, [
        ["three", 'args is "three"', /Give an object/],
        [{ replica: 3 }, "replica is not an argument", /Did you mean replicas\?/],
        [{ storage: { clasName: "a" } }, "storage.clasName is not an argument", /Did you mean className\?/],
        [{ storage: { flavour: "a" } }, "storage.flavour is not an argument", /one of: size, className, retain/],
        [{ storage: "10Gi" }, 'storage is "10Gi"', /Give an object with any of: size/],
        ...[2, 0, -1, 1.5, 9, NaN].map((replicas): Mistake => [
            { replicas },
            `replicas is ${replicas}`,
            /odd number from 1 to 7/,
        ]),
        [{ name: "My_Etcd" }, 'name is "My_Etcd"', /lower-case/],
        [{ name: "1st" }, 'name is "1st"', /a letter first/],
        [{ namespace: "a.b" }, 'namespace is "a.b"', /lower-case letters, digits and hyphens/],
        [{ version: "3.5" }, 'version is "3.5"', /Use 3.7 or 3.6/],
        [{ version: "latest" }, 'version is "latest"', /Use 3.7 or 3.6/],
        [{ image: "my image" }, 'image is "my image"', /image reference/],
        [{ storage: { size: 10 } }, "storage.size is 10", /with its unit/],
        [{ storage: { size: "100Mi" } }, 'storage.size is "100Mi"', /at least 1Gi/],
        [{ storage: { retain: "maybe" } }, 'storage.retain is "maybe"', /true or false/],
        [{ resources: { limits: { memory: "1GB" } } }, 'resources.limits.memory is "1GB"', /quantity such as/],
        [
            { resources: { requests: { cpu: 2 }, limits: { cpu: "500m" } } },
            'resources.requests.cpu is "2"',
            /above its limit of 500m/,
        ],
        [{ labels: { "a b": "c" } }, 'A key of labels is "a b"', /at most 63/],
        [{ labels: { team: "a b" } }, 'labels.team is "a b"', /at most 63/],
        [{ labels: { "quorate/role": "x" } }, 'labels["quorate/role"] is "x"', /sets that key itself/],
        [{ extraFlags: { "data-dir": "/x" } }, 'A key of extraFlags is "data-dir"', /manages that flag/],
        [{ extraFlags: { "snapshot-cont": 1 } }, 'A key of extraFlags is "snapshot-cont"', /mean snapshot-count\?/],
        [{ extraFlags: { "corrupt-check-time": 5 } }, "extraFlags.corrupt-check-time is 5", /duration such as/],
        [{ extraFlags: { "max-wals": 1, max_wals: 2 } }, "extraFlags has max-wals twice", /Keep one/],
        [
            { extraFlags: { "quota-backend-bytes": 2 ** 33 } },
            "extraFlags.quota-backend-bytes is 8589934592",
            /half of storage.size \(8Gi\)/,
        ],
        [{ secretNamespaces: "web" }, 'secretNamespaces is "web"', /Give a list/],
        [{ secretNamespaces: ["default"] }, 'secretNamespaces is ["default"]', /remove "default"/],
        [
            { tls: { enabled: false }, auth: { users: { a: {} } } },
            "auth.users.a has no password",
            /Give it password or generatePassword, or set tls.enabled to true/,
        ],
        [
            { auth: { roles: { app: {} }, users: { a: { roles: ["ap"] } } } },
            'auth.users.a.roles[0] is "ap"',
            /mean app\?/,
        ],
        [{ auth: { users: { root: {} } } }, 'A key of auth.users is "root"', /not root/],
        [{ tls: { caSecretName: "ca" }, triggers: { rotateCa: "1" } }, 'triggers.rotateCa is "1"', /the CA is yours/],
    ]);

    refuses(EtcdLockserver, [
        [{ clientService: { clusterIP: "10.0.0" } }, 'clientService.clusterIP is "10.0.0"', /IP address/],
        [{ peerService: { clusterIP: "10.0.0.1" } }, 'peerService.clusterIP is "10.0.0.1"', /headless/],
        [{ createPeerService: false, peerService: {} }, "peerService is {}", /createPeerService is false/],
        [{ extraEnv: [{ name: "ETCD_LOG_LEVEL" }] }, 'extraEnv[0].name is "ETCD_LOG_LEVEL"', /extraFlags.log-level/],
        [
            { vitessCluster: "a", labels: { "planetscale.com/cluster": "b" } },
            'labels["planetscale.com/cluster"] is "b"',
            /vitessCluster/,
        ],
        [{ localMemberIndex: 1 }, "advertisePeerURLs is missing", /three members' peer URLs/],
        [{ advertisePeerURLs: urls("http") }, 'advertisePeerURLs is ["http://e0', /set localMemberIndex too/],
        [{ ...spread, advertisePeerURLs: urls("http", "http") }, "advertisePeerURLs is [", /three different URLs/],
        [
            { ...spread, advertisePeerURLs: urls("https", "https", "https") },
            "tls.caSecretName is missing",
            /share a CA/,
        ],
        [{ ...spread, replicas: 5 }, "replicas is 5", /always has three/],
        [{ ...spread, triggers: { recover: "1" } }, 'triggers.recover is "1"', /cannot recover a spread/],
    ]);

    refuses(VaultEtcd, [
        [{ tlsMountPath: "tls" }, 'tlsMountPath is "tls"', /absolute path/],
        [{ labels: { app: "mine" } }, 'labels.app is "mine"', /sets that key itself/],
    ]);

    refuses(MysqlCluster, [
        [{ replicas: 11 }, "replicas is 11", /odd number from 1 to 9/],
        [{ version: 8 }, "version is 8", /Use 8.4 or/],
        [{ version: "8.0.36" }, 'version is "8.0.36"', /Use 8.4 or/],
        [{ databases: ["mysql"] }, 'databases[0] is "mysql"', /own schemas/],
        [{ databases: many(501) }, "databases has 501 entries", /at most 500/],
        [{ users: Object.fromEntries(many(201).map((name) => [name, {}])) }, "users has 201 entries", /at most 200/],
        [{ users: { root: {} } }, 'A key of users is "root"', /not root/],
        [{ users: { a: { privileges: ["SELEC"] } } }, 'users.a.privileges[0] is "SELEC"', /mean SELECT\?/],
        [{ users: { a: { readOnly: true, privileges: ["DROP"] } } }, 'users.a.privileges is ["DROP"]', /Keep one/],
        [{ rootPassword: "" }, "rootPassword is empty", /leave it out/],
        [{ rootPassword: "x", secretName: "mine" }, 'secretName is "mine"', /Keep one/],
        [{ settings: { "skip-log-bin": true } }, 'A key of settings is "skip-log-bin"', /manages that option/],
        [
            { settings: { require_secure_transport: 0 } },
            'A key of settings is "require_secure_transport"',
            /tls.enabled/,
        ],
        [{ settings: { "a=1\nb": 1 } }, 'A key of settings is "a=1\\nb"', /name of a mysqld option/],
        [{ settings: { sql_mode: ["ANSI"] } }, 'settings.sql_mode is ["ANSI"]', /a number, or a string/],
        [{ labels: { role: "db" } }, 'labels.role is "db"', /sets that key itself/],
        [{ preferredPrimary: 3 }, "preferredPrimary is 3", /at most 2/],
        [{ resources: { limits: { memory: "256Mi" } } }, 'resources.limits.memory is "256Mi"', /at least 768Mi/],
        [
            { users: { app: {} }, triggers: { rotatePasswords: { ap: "1" } } },
            'triggers.rotatePasswords.ap is "1"',
            /mean app\?/,
        ],
        [{ discovery: { endpoints: [] } }, "discovery.endpoints is []", /at least one URL/],
    ]);
});

describe("a component's mistakes", () => {
    for (const Component of dataComponents) {
        it(`are all reported at once by ${Component.name}, as an error that prints no stack trace`, async () => {
            const args = { replicas: 4, storage: { size: "big" }, nmespace: "db", labels: { "quorate/x": "y" } };
            const error = await refusalOf(() => new Component("main", args));
            const [heading, ...lines] = error.message.split("\n  - ");
            assert.ok(pulumi.RunError.isInstance(error));
            assert.equal(heading, `${Component.name} "main" has 4 mistakes:`);
            assert.deepEqual(
                lines.map((line) => line.split(" is ")[0]),
                ["replicas", "storage.size", "nmespace", 'labels["quorate/x"]'],
            );
        });
    }

    it("are found in an Output as soon as it is known", async () => {
        const { message } = await refusalOf(() => new EtcdCluster("main", { replicas: later(4) }));
        assert.match(message, /replicas is 4\. Give an odd number/);
    });

    it("include an Output where it would decide which resources exist", async () => {
        const { message } = await refusalOf(() => new MysqlCluster("main", { users: later({}) as any }));
        assert.match(message, /users is an Output\. .*give a plain value/);
    });

    it("never show a password", async () => {
        const users = {
            a: "hunter2",
            b: { password: 31337 },
            c: { pasword: "hunter2" },
            d: { password: "hunter2".repeat(50) },
        };
        const lines = [
            ...(await mistakesIn(MysqlCluster, { users })),
            ...(await mistakesIn(MysqlCluster, { users: [{ password: "hunter2" }] })),
        ];
        assert.equal(lines.length, 5);
        assert.doesNotMatch(lines.join(), /hunter2|31337/);
    });
});

describe("what people type in stack config gives the same objects as the clean form", () => {
    const rendered = async (Component: DataComponent, args: object): Promise<object> => {
        const { resources, outputs } = await runProgram(() => new Component("main", args));
        return { outputs, ...Object.fromEntries(resources.map(({ urn, inputs }) => [urn, inputs])) };
    };
    const tenGi = { storage: { size: "10Gi" } };
    const spellings: [DataComponent, typed: object, clean: object][] = [
        [
            EtcdCluster,
            { replicas: "5", version: 3.6, storage: { size: "10G" } },
            { replicas: 5, version: "3.6", ...tenGi },
        ],
        [
            EtcdCluster,
            { replicas: "5\r\n", version: "v3.6.18\r\n", storage: { size: "10 GB" } },
            { replicas: 5, version: "3.6", ...tenGi },
        ],
        [EtcdCluster, { name: "", namespace: null, replicas: "", storage: null, tls: { enabled: "" } }, {}],
        [EtcdLockserver, { createPDB: "no", tls: { enabled: "yes" } }, { createPDB: false, tls: { enabled: true } }],
        [
            VaultEtcd,
            { labels: { tier: 1 }, triggers: { restart: 2 } },
            { labels: { tier: "1" }, triggers: { restart: "2" } },
        ],
        [VaultEtcd, { extraFlags: { "--max_request_bytes": "4000000" } }, { extraFlags: { "max-request-bytes": 4e6 } }],
        [
            MysqlCluster,
            { version: 8.4, users: { app: null }, databases: ["a", "a"] },
            { users: { app: {} }, databases: ["a"] },
        ],
        [
            MysqlCluster,
            { settings: { "max-connections": 500, slow_query_log: true } },
            { settings: { max_connections: "500", slow_query_log: "ON" } },
        ],
    ];
    for (const [Component, typed, clean] of spellings) {
        it(`${Component.name}: ${JSON.stringify(typed)}`, async () => {
            assert.deepEqual(await rendered(Component, typed), await rendered(Component, clean));
        });
    }
});
