import assert from "node:assert/strict";
import { rootCertificates } from "node:tls";
import { planCopies } from "../../agent/engines/mysql/replication/account-copies";
import { obstaclesOf, sizeLimitNote, versionObstacle } from "../../agent/engines/mysql/replication/job/obstacles";
import { readSourceLogin } from "../../agent/engines/mysql/replication/login";
import { SourceEvents } from "../../agent/engines/mysql/replication/source-events";

describe("the checks of a source", () => {
    const variables = {
        log_bin: "ON",
        gtid_mode: "ON",
        gtid_executed: "a:1",
        lower_case_table_names: "0",
        max_binlog_size: "100",
    };
    const privileges = [
        "SELECT",
        "SHOW VIEW",
        "TRIGGER",
        "EVENT",
        "REPLICATION SLAVE",
        "REPLICATION CLIENT",
        "LOCK TABLES",
    ];
    const survey = (more: any = {}) => ({
        ...{
            account: "`m`@`%`",
            privileges,
            logFilters: [],
            unfitTables: [],
            users: [],
            dataBytes: 1,
            largestLogBytes: 0,
        },
        ...more,
        variables: { ...variables, ...more.variables },
    });
    const purpose = (spec: object = {}, copies = true): any => ({
        spec: { version: "8.4", settings: {}, storage: { size: "1Gi", bytes: 2 ** 30 }, ...spec },
        declared: ["app"],
        copies,
    });
    const told = (more: object, ...rest: Parameters<typeof purpose>) =>
        obstaclesOf(survey(more), purpose(...rest))
            .flatMap(({ what, sql = [] }) => [what, ...sql])
            .join("\n");
    const native = (user: string, locked = false) => ({ user, host: "%", plugin: "mysql_native_password", locked });

    it("say what to do for each version that cannot be followed", () => {
        assert.match(versionObstacle("5.7.44-log", "8.4")!.what, /does not support.*8\.0 replica.*restore\.file/);
        assert.match(versionObstacle("11.4.2-MariaDB", "8.4")!.what, /GTIDs MySQL cannot follow.*restore\.file/);
        assert.match(versionObstacle("8.0.16", "8.4")!.what, /8\.0\.17 or later/);
        assert.match(versionObstacle("9.6.0", "8.4")!.what, /Set version to 9\.6/);
        assert.match(versionObstacle("8.0.33", "9.6")!.what, /Set version to 8\.4/);
        for (const version of ["8.0.37-google", "8.4.11", "8.0.36-28"])
            assert.equal(versionObstacle(version, "8.4"), undefined);
    });

    const cases: [string, object, RegExp][] = [
        ["no binary log", { variables: { log_bin: "OFF" } }, /log_bin/],
        [
            "a procedure for GTIDs that is half done",
            { variables: { gtid_mode: "OFF_PERMISSIVE" } },
            /= ON;\nSET PERSIST gtid_mode = ON_PERMISSIVE/,
        ],
        ["no GTID yet, which would let members join empty", { variables: { gtid_executed: "" } }, /Commit any/],
        ["a filter on the log", { logFilters: ["shop"] }, /binlog_do_db.*shop/],
        [
            "a replica that logs nothing",
            { isReplica: true, variables: { log_slave_updates: "OFF" } },
            /log_replica_updates/,
        ],
        ["RDS's default retention", { rdsRetentionHours: 0 }, /rds_set_configuration/],
        ["folded names", { variables: { lower_case_table_names: "2" } }, /settings\.lower_case_table_names to 1/],
        ["partial revokes", { variables: { partial_revokes: "ON" } }, /settings\.partial_revokes/],
        ["more data than fits", { dataBytes: 2 ** 31 }, /storage\.size is 1Gi/],
    ];
    for (const [title, more, words] of cases) it(`find ${title}`, () => assert.match(told(more), words));

    it("ask for a lock's privilege only where there is a dump to take", () => {
        const more = { privileges: privileges.slice(0, -1) };
        assert.match(told(more), /GRANT LOCK TABLES ON \*\.\* TO `m`@`%`;/);
        assert.equal(told(more, {}, false), "");
    });

    it("pass an old plugin that is declared, locked or turned on", () => {
        assert.equal(told({ users: [native("app"), native("role", true)] }), "");
        const [users, settings] = [[native("old")], { mysql_native_password: "ON" }];
        assert.equal(told({ users }, { settings }), "");
        assert.match(told({ users }, { settings, version: "9.6" }), /ALTER USER 'old'@'%'/);
    });

    it("warn of a transaction that the group would refuse", () => {
        const large = survey({ largestLogBytes: 2e8 });
        assert.match(sizeLimitNote(large, purpose())!, /at least 191 MiB.*over 14\d MiB/);
        assert.equal(
            sizeLimitNote(large, purpose({ settings: { group_replication_transaction_size_limit: "1G" } })),
            undefined,
        );
    });
});

describe("the copies of a source's accounts", () => {
    const recipient = {
        ...{ declared: ["app", "root"], plugins: ["caching_sha2_password"], objects: ["`shop`.`here`"], copies: {} },
        privileges: ["SELECT", "SET_ANY_DEFINER", "ALLOW_NONEXISTENT_DEFINER"],
    };
    const anAccount = (user: string, host: string, more: object = {}) => ({
        ...{ user, host, plugin: "caching_sha2_password", locked: false, metadata: null, grants: [] },
        create: `CREATE USER \`${user}\`@\`${host}\` IDENTIFIED WITH 'x' REQUIRE NONE`,
        ...more,
    });

    it("leave out the program's users from any host, unless something runs as them", () => {
        const accounts = ["%", "10.%", "11.%", "localhost"].map((host) => anAccount("app", host));
        const { copies, notes } = planCopies(accounts, ["app@%", "app@11.%", "app@localhost"], recipient);
        assert.deepEqual(
            copies.map(({ name, create }) => [name, create.includes("ACCOUNT LOCK")]),
            [
                ["'app'@'11.%'", false],
                ["'app'@'localhost'", true],
            ],
        );
        assert.match(notes.join(), /the source's password applies.*app@11\.%/);
    });

    it("keep the grants that this server can take, and gain one when its table arrives", () => {
        const grants = [
            "GRANT AWS_LOAD_S3_ACCESS,SET_USER_ID ON *.* TO `u`@`%` WITH GRANT OPTION",
            "GRANT SELECT ON `shop`.`here` TO `u`@`%`",
            "GRANT SELECT ON `shop`.`later` TO `u`@`%`",
        ];
        const copyFor = (objects: string[]) =>
            planCopies([anAccount("u", "%", { grants })], [], { ...recipient, objects }).copies[0];
        const [now, later] = [copyFor(recipient.objects), copyFor([...recipient.objects, "`shop`.`later`"])];
        assert.deepEqual(now.grants, [
            "GRANT SET_ANY_DEFINER, ALLOW_NONEXISTENT_DEFINER ON *.* TO `u`@`%` WITH GRANT OPTION",
            grants[1],
        ]);
        assert.notEqual(later.version, now.version);
    });

    it("lose the mark of another Quorate cluster, whose user this one would otherwise drop", () => {
        const create = `CREATE USER u ATTRIBUTE '{"quorate": {}}'`;
        const [copy] = planCopies(
            [anAccount("u", "%", { create, metadata: { quorate: {}, comment: "c" } })],
            [],
            recipient,
        ).copies;
        assert.equal(copy.create, String.raw`CREATE USER u ATTRIBUTE '{\"comment\":\"c\",\"quorateCopy\":\"\"}'`);
    });

    it("are locked where the plugin is missing", () => {
        const { copies, notes } = planCopies(
            [anAccount("iam", "%", { plugin: "AWSAuthenticationPlugin" })],
            [],
            recipient,
        );
        assert.match(copies[0].create, /^CREATE USER 'iam'@'%' ACCOUNT LOCK/);
        assert.match(notes.join(), /locked here.*iam@%/);
    });
});

describe("the source's Secrets", () => {
    function login(content: Record<string, string | Buffer>) {
        const data = Object.fromEntries(
            Object.entries(content).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
        );
        const source = {
            host: "old",
            port: 1,
            credentialsSecretName: "old",
            caSecretName: "ca.crt" in content ? "old" : undefined,
        };
        return readSourceLogin({ namespace: "db", api: { find: async () => ({ data }) } as any }, source);
    }
    const account = { username: "mover", password: " pass word " };

    it("are read alike however their files were saved", async () => {
        const clean = await login({ ...account, "ca.crt": rootCertificates[0] });
        assert.equal(clean.password, " pass word ");
        const saved = {
            username: "\ufeffmover\r\n",
            password: "\ufeff pass word \r\n",
            "ca.crt": `${rootCertificates[0].replaceAll("\n", "\r")}\n\0`,
        };
        assert.deepEqual(await login(saved), clean);
    });

    it("are refused with the cause, and never the password", async () => {
        await assert.rejects(
            login({ user: "mover", password: "x" }),
            /key username is missing or empty\. It has user, password/,
        );
        await assert.rejects(login({ ...account, password: Buffer.from("pw", "utf16le") }), /UTF-16/);
        await assert.rejects(login({ ...account, password: "é".repeat(17) }), /^[^é]*over 32 bytes[^é]*$/);
        await assert.rejects(
            login({ ...account, "ca.crt": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----" }),
            /no certificate/,
        );
    });
});

describe("the source's events", () => {
    const stored = (name: string, status: string, altered = 5): any => ({ schemaName: "shop", name, status, altered });

    it("give their status to those that were not altered since, also once the source no longer knows it", async () => {
        const events = new SourceEvents();
        const read = (statuses: Record<string, string>) =>
            events.read({
                query: async () =>
                    Object.entries(statuses).map(([name, status]) => ({ ...stored(name, status), at: 10 })),
            } as any);
        await read({ on: "ENABLED", off: "DISABLED", newer: "ENABLED" });
        await read({ on: "REPLICA_SIDE_DISABLED", off: "DISABLED", newer: "ENABLED" });
        const own = [
            stored("on", "REPLICA_SIDE_DISABLED"),
            stored("off", "ENABLED"),
            stored("newer", "REPLICA_SIDE_DISABLED", 11),
        ];
        assert.deepEqual(events.changesTo(own), [stored("on", "ENABLED"), stored("off", "DISABLED")]);
    });
});
