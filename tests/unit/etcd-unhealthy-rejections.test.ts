import assert from "node:assert/strict";
import { UnhealthyRejections } from "../../agent/engines/etcd/unhealthy-rejections";

describe("etcd's rejections of a change of membership", () => {
    function persistAt(seconds: number[], message = "etcdserver: unhealthy cluster") {
        const rejections = new UnhealthyRejections();
        return seconds.filter((second) => rejections.persist(new Error(message), second * 1000));
    }

    it("cost the leadership once they have lasted 15 s, and not again for as long", () => {
        assert.deepEqual(persistAt([0, 5, 10, 14, 15, 16, 25, 30, 31]), [15, 31]);
    });

    it("do not add up over separate changes", () => {
        assert.deepEqual(persistAt([0, 4, 600, 604, 1200]), []);
    });

    it("count only if etcd takes a peer for unreachable", () => {
        assert.deepEqual(persistAt([0, 10, 20], "etcdserver: too many learner members in cluster"), []);
    });
});
