import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster } from "../../components";
import { dataComponents, memberPodIn, specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { render } from "./support/production";
import type { Run } from "./support/program";

const on = { replaceLostMembersAfterSeconds: 900 };

function claimRuleIn(run: Run) {
    const { inputs } = run.all("Role").find(({ inputs }) => inputs.metadata.name.endsWith("-member"));
    return inputs.rules.find(({ resources }) => resources.includes("persistentvolumeclaims"));
}

describe("replaceLostMembersAfterSeconds", () => {
    for (const Component of dataComponents) {
        it(`lets the members of ${Component.name} delete their own claims only when set, and restarts none`, async () => {
            const [plain, run] = [await render(Component, {}), await render(Component, on)];
            assert.ok(!("replaceLostMembersAfterSeconds" in specIn(plain)));
            assert.deepEqual(claimRuleIn(plain).verbs, ["get", "patch"]);
            assert.equal(specIn(run).replaceLostMembersAfterSeconds, 900);
            assert.deepEqual(claimRuleIn(run), { ...claimRuleIn(plain), verbs: ["get", "patch", "delete"] });
            assert.deepEqual(memberPodIn(run), memberPodIn(plain));
        });
    }

    it("covers MySQL's own discovery etcd", async () => {
        const run = await render(MysqlCluster, { ...on, discovery: { enabled: true } });
        assert.equal(specIn(run, "main-discovery").replaceLostMembersAfterSeconds, 900);
    });

    describe("is refused where it cannot work", () => {
        const start = "replaceLostMembersAfterSeconds is 900.";
        const advertisePeerURLs = [1, 2, 3].map((site) => `http://site${site}.example.com:2380`);
        refuses(MysqlCluster, [
            [{ replaceLostMembersAfterSeconds: 0 }, "replaceLostMembersAfterSeconds is 0.", /no member, remove it/],
            [{ replaceLostMembersAfterSeconds: 59 }, "replaceLostMembersAfterSeconds is 59.", /from 60 to/],
            [{ ...on, replicas: 1 }, start, /Set replicas to 3/],
        ]);
        refuses(EtcdCluster, [[{ ...on, backend: "operator" }, start, /operator cannot/]]);
        refuses(EtcdLockserver, [[{ ...on, localMemberIndex: 1, advertisePeerURLs }, start, /another Kubernetes/]]);
    });
});
