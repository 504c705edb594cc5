import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster } from "../../components";
import { parser } from "../../components/mysql-cluster/rules";
import { parse } from "../../components/lib/validation/parse";
import { type Mistake, mistakesIn, refuses } from "./support/mistakes";

const claim = { volumeClaimName: "backups" };
const inBucket = (more: object): object => ({ backup: { s3: { bucket: "backups", ...more } } });
const restoring = (more: object): object => ({ restore: { ...claim, ...more } });
const inAzure = (more: object): object => ({ backup: { azure: { account: "acme", container: "backups", ...more } } });

describe("a mistake in backup or restore is named with its path, its value and the fix", () => {
    refuses(EtcdCluster, [
        [
            { backup: {} },
            "backup has no store",
            /backup\.s3 or backup\.gcs or backup\.azure or backup\.volumeClaimName/,
        ],
        [{ restore: { cluster: "old" } }, "restore has no store", /restore\.s3 or/],
        [{ backup: { ...claim, s3: { bucket: "b1" } } }, 'backup.volumeClaimName is "backups"', /Keep one/],
        [{ backup: { s3: {} } }, "backup.s3.bucket is missing", /required/],
        [{ backup: { volumeClaimName: "My Claim" } }, 'backup.volumeClaimName is "My Claim"', /lower-case/],
        [inBucket({ bucket: "backups/etcd" }), 'backup.s3.bucket is "backups/etcd"', /goes in prefix/],
        [inBucket({ prefix: "a/../b" }), 'backup.s3.prefix is "a/../b"', /no \. or \.\./],
        [inBucket({ prefix: "s3://backups/a" }), 'backup.s3.prefix is "s3://', /within the store/],
        [inBucket({ endpoint: "minio:9000" }), 'backup.s3.endpoint is "minio:9000"', /such as https:/],
        [inBucket({ forcePathStyle: "path" }), 'backup.s3.forcePathStyle is "path"', /true or false/],
        [{ backup: { gcs: { bucket: "gs://backups" } } }, 'backup.gcs.bucket is "gs://backups"', /without gs:/],
        [{ restore: { azure: { container: "backups" } } }, "restore.azure.account is missing", /required/],
        [inAzure({ account: "acme.blob.core.windows.net" }), 'backup.azure.account is "acme.blob', /goes in endpoint/],
        [inAzure({ container: "backups/etcd" }), 'backup.azure.container is "backups/etcd"', /goes in prefix/],
        [
            inAzure({ endpoint: "https://a.test?sig=1" }),
            'backup.azure.endpoint is "https://a.test?(hidden)"',
            /no credentials/,
        ],
        [{ backup: { ...claim, keep: 0 } }, "backup.keep is 0", /from 1 to/],
        [{ backup: { ...claim, schedule: "0 25 * * *" } }, 'backup.schedule is "0 25 * * *"', /hour/],
        [{ backup: { ...claim, timeZone: "Berlin" } }, 'backup.timeZone is "Berlin"', /Europe\/Berlin/],
        [{ backup: { ...claim, shedule: "@daily" } }, "backup.shedule is not an argument", /mean schedule\?/],
        [{ backup: { ...claim, pointInTime: {} } }, "backup.pointInTime is {}", /etcd has no point-in-time/],
        [restoring({ until: "latest" }), 'restore.until is "latest"', /etcd has no point-in-time/],
        [restoring({ backup: "yesterday" }), 'restore.backup is "yesterday"', /npx quorate backups/],
        [restoring({ cluster: "a/b/c" }), 'restore.cluster is "a/b/c"', /namespace\/name/],
        [restoring({ file: "../a.db" }), 'restore.file is "../a.db"', /within the store/],
        [restoring({ file: "/" }), 'restore.file is "/"', /path of one file/],
        [restoring({ file: "a.db", cluster: "old" }), 'restore.cluster is "old"', /remove it or restore\.file/],
    ]);

    refuses(
        MysqlCluster,
        ["2030-01-31 14:05:00", "2030-01-31", "2030-02-30T00:00Z", "2030-01-31T25:00Z", "3e11fa47:1-5"].map(
            (until): Mistake => [restoring({ until }), `restore.until is "${until}"`, /a time with its zone/],
        ),
    );

    refuses(
        MysqlCluster,
        ["2030-01-31 14:05:00 +0000 UTC", "2030-01-31 14:05:00.5 +0100 +0100"].map((until): Mistake => [
            restoring({ until }),
            `restore.until is "${until}"`,
            /Put it in quotes/,
        ]),
    );

    refuses(EtcdCluster, [
        [{ backup: { ...claim, keepDays: "30d" } }, 'backup.keepDays is "30d"', /whole number/],
        [restoring({ tables: ["a.b"] }), "restore.tables is [", /etcd has no databases/],
    ]);

    refuses(MysqlCluster, [
        ...["orders", "`shop`.`orders`", "shop.*", "mysql.user"].map((table): Mistake => [
            restoring({ tables: [table] }),
            `restore.tables[0] is "${table}"`,
            /Give "database\.table"/,
        ]),
        [restoring({ databases: [] }), "restore.databases is []", /Name at least one/],
        [restoring({ databases: ["mysql"] }), 'restore.databases[0] is "mysql"', /own schemas/],
        [restoring({ into: "copy" }), 'restore.into is "copy"', /with restore\.tables or restore\.databases/],
    ]);

    const advertisePeerURLs = [1, 2, 3].map((index) => `http://e${index}.example.com:2380`);
    refuses(EtcdLockserver, [
        [{ ...restoring({}), localMemberIndex: 1, advertisePeerURLs }, "restore is {", /cannot be restored/],
    ]);

    it("but never with a key that was put in a URL", async () => {
        const url = "https://id:hunter2/hunter2@s3.example.com";
        const lines = [
            ...(await mistakesIn(EtcdCluster, inBucket({ endpoint: url, bucket: url, secretAccessKey: "hunter2" }))),
            ...(await mistakesIn(EtcdCluster, { backup: { s3: url }, restore: url })),
        ];
        assert.equal(lines.length, 5);
        assert.doesNotMatch(lines.join(), /hunter2/);
    });
});

describe("what people type for backup and restore", () => {
    const cleaned = (args: object): any => parse(parser, "main", args);

    it("gives the clean form", () => {
        const s3 = { bucket: 2030, prefix: "/a//b", endpoint: "https://s3.example.com/", region: "" };
        const backup = { s3, keep: "7", verify: "yes", pointInTime: { enabled: "no" }, schedule: null };
        assert.deepEqual(cleaned({ backup, ...restoring({ file: "/dumps/a.sql" }) }), {
            backup: {
                s3: { bucket: "2030", prefix: "a/b/", endpoint: "https://s3.example.com" },
                keep: 7,
                verify: true,
                pointInTime: { enabled: false },
            },
            ...restoring({ file: "dumps/a.sql" }),
        });
    });

    it("gives one spelling of a point in time, whatever its zone", () => {
        const until = (typed: string): string => cleaned(restoring({ until: typed })).restore.until;
        const times = [
            "2030-01-31T14:05:00Z",
            "2030-01-31 14:05 UTC",
            "2030-01-31 15:05:00 +0100",
            "2030-02-01T00:35+10:30",
        ];
        for (const time of times) assert.equal(until(time), "2030-01-31T14:05:00.000Z");
        assert.equal(until("3E11FA47-71CA-11E1-9E33-C80AA9429562:23\r\n"), "3e11fa47-71ca-11e1-9e33-c80aa9429562:23");
    });
});
