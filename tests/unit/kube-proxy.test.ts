import assert from "node:assert/strict";
import { KubeProxySyncs } from "../../agent/core/kubernetes/kube-proxy";
import type { Clock } from "../../agent/core/ports/clock";

describe("the moment just before kube-proxy's next sync", () => {
    /** With a change at each of the times, and a lead of 300 ms. */
    function momentAfter(changes: number[], askedAt: number, key = "role") {
        let now = 0;
        const syncs = new KubeProxySyncs({ uptimeMs: () => now } as Clock);
        for (now of changes)
            syncs.observe([{ metadata: { labels: { healthy: "yes", [key]: String(now) } } }], ["role", "healthy"]);
        now = askedAt;
        return now + syncs.untilBeforeSync(300);
    }

    it("is within a second of a change that found it idle", () => assert.equal(momentAfter([0, 5000], 5010), 5700));

    it("follows the earlier change, for one that has to wait", () =>
        assert.equal(momentAfter([0, 200, 400], 410), 700));

    it("is a second later if that sync is too near", () => assert.equal(momentAfter([0, 900], 910), 1700));

    it("is now, if no sync is due", () => assert.equal(momentAfter([0], 3000), 3000));

    it("takes no account of labels that no Service selects by", () =>
        assert.equal(momentAfter([0, 5000], 5010, "team"), 5010));
});
