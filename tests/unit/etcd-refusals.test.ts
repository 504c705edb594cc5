import assert from "node:assert/strict";
import { Refusals } from "../../agent/etcd/refusals";

describe("etcd's refusals to change its membership", () => {
    function persistAt(seconds: number[], message = "etcdserver: unhealthy cluster") {
        const refusals = new Refusals();
        return seconds.filter((second) => refusals.persist(new Error(message), second * 1000));
    }

    it("cost the lead once they have lasted 15 s, and not again for as long", () => {
        assert.deepEqual(persistAt([0, 5, 10, 14, 15, 16, 25, 30, 31]), [15, 31]);
    });

    it("do not add up over separate changes", () => {
        assert.deepEqual(persistAt([0, 4, 600, 604, 1200]), []);
    });

    it("count only if etcd takes a peer for unreachable", () => {
        assert.deepEqual(persistAt([0, 10, 20], "etcdserver: too many learner members in cluster"), []);
    });
});
