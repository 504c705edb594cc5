import assert from "node:assert/strict";
import type { MysqlSpec } from "../../agent/contract/mysql";
import { MysqlCluster, type MysqlClusterArgs } from "../../components";
import { replicationWarnings } from "../../components/engines/mysql/warnings";
import { memberPodIn, specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { runProgram } from "./support/program";

const deploy = (args: MysqlClusterArgs) => runProgram(() => new MysqlCluster("shop", args));
const source = { host: "old.legacy.svc", credentialsSecretName: "old" };
const specOf = async (args: MysqlClusterArgs) => specIn<MysqlSpec>(await deploy(args), "shop-mysql");

describe("replicateFrom", () => {
    it("restarts no member, and lets the agents read its two Secrets", async () => {
        const run = await deploy({ replicateFrom: { ...source, caSecretName: "old-ca" } });
        assert.deepEqual(memberPodIn(run), memberPodIn(await deploy({})));
        for (const { inputs } of run.all("Role")) {
            const rule = inputs.rules.find(({ resourceNames = [] }) => resourceNames.includes("old"));
            assert.deepEqual([rule.verbs, rule.resourceNames.includes("old-ca")], [["get"], true]);
        }
    });

    it("copies in the server's image with no deadline, and promotes in a pod that starts at once", async () => {
        const jobOf = async (promote: boolean) =>
            (await deploy({ replicateFrom: { ...source, promote, scratchClassName: "large" } })).one("Job").inputs.spec;
        const [copying, promoting] = [await jobOf(false), await jobOf(true)];
        assert.match(copying.template.spec.containers[0].image, /mysql/);
        assert.match(JSON.stringify(copying.template.spec.volumes), /"storageClassName":"large"/);
        assert.equal(copying.activeDeadlineSeconds, undefined);
        assert.equal(promoting.template.spec.initContainers, undefined);
    });

    it("takes the place of initSql", async () => {
        const { initSql, initializes } = await specOf({ replicateFrom: source, initSql: { statements: ["DO 1"] } });
        assert.deepEqual([initSql, initializes], [undefined, true]);
    });

    it("opens both network policies to the source", async () => {
        const run = await deploy({
            networkPolicy: {},
            replicateFrom: { ...source, host: "[2001:DB8::1]", port: 3307 },
        });
        for (const { inputs } of run.all("NetworkPolicy"))
            assert.match(
                JSON.stringify(inputs.spec.egress),
                /"port":3307[^\]]*\],"to":\[\{"ipBlock":\{"cidr":"2001:db8::1\/128"/,
            );
    });

    it("warns in a preview of the end of writes, and of a promotion by force", async () => {
        const promote = { replicateFrom: { ...source, promote: true } };
        const [alone, follows, promoted, forced] = [
            await specOf({}),
            await specOf({ replicateFrom: source }),
            await specOf(promote),
            await specOf({ ...promote, triggers: { forcePromotion: "1" } }),
        ];
        for (const before of [alone, promoted])
            assert.match(replicationWarnings(before, follows).join(), /stops taking writes/);
        assert.match(replicationWarnings(follows, forced).join(), /are lost/);
        for (const [before, after] of [
            [follows, follows],
            [follows, promoted],
            [forced, forced],
            [promoted, alone],
        ])
            assert.deepEqual(replicationWarnings(before, after), []);
    });

    const restore = { volumeClaimName: "old", tables: ["shop.items"] };
    refuses(MysqlCluster, [
        [{ replicateFrom: { credentialsSecretName: "old" } }, "replicateFrom.host is missing", /host name/],
        [{ replicateFrom: { host: "old" } }, "replicateFrom.credentialsSecretName is missing", /username and password/],
        [{ replicateFrom: { ...source, host: "old:3306" } }, 'replicateFrom.host is "old:3306"', /no scheme or port/],
        [
            { replicateFrom: { ...source, host: "me:hunter2@old" } },
            "replicateFrom.host has a user in it",
            /^(?!.*hunter2)/,
        ],
        [{ replicateFrom: { ...source, host: "localhost" } }, 'replicateFrom.host is "localhost"', /pods can reach/],
        [
            { replicateFrom: source, settings: { skip_replica_start: false } },
            "settings.skip_replica_start is",
            /Remove it/,
        ],
        [{ replicateFrom: source, restore }, "restore.tables is", /needs all of its source's data/],
        [{ replicateFrom: source, restore: { ...restore, into: "copy" } }, "restore.into is", /takes no writes/],
        [
            { replicateFrom: { ...source, scratchClassName: "large" }, restore: { volumeClaimName: "old" } },
            "replicateFrom.scratchClassName is",
            /restore\.scratchClassName/,
        ],
    ]);
});
