import type { Pod } from "kubernetes-types/core/v1";
import assert from "node:assert/strict";
import { ApiError, type KubernetesApi } from "../../agent/core/ports/kubernetes";
import { type LabelChange, labelChanges, Labeller, type Labels } from "../../agent/engines/mysql/labels";
import { three } from "./support/cluster";

const master: Labels = { role: "master", healthy: "yes" };
const replica: Labels = { role: "replica", healthy: "yes" };
const out: Labels = { role: "replica", healthy: "no" };

const pods = (...labels: (Labels | undefined)[]): Map<string, Pod> =>
    new Map(
        labels.map((each, ordinal) => [
            `m-${ordinal}`,
            { metadata: { labels: each && { ...each }, resourceVersion: `v${ordinal}` } },
        ]),
    );
const change = (ordinal: number, labels: Labels): LabelChange => ({
    member: `m-${ordinal}`,
    labels,
    resourceVersion: `v${ordinal}`,
});

describe("the labels by which Services find MySQL's members", () => {
    it("are left alone while they are true", () => {
        assert.deepEqual(labelChanges("m-0", master, pods(master, replica, out), ["m-0", "m-1"]), []);
    });

    it("come back from live state after a restart has left no pod labelled as master", () => {
        assert.deepEqual(labelChanges("m-1", master, pods(undefined, undefined, undefined), three), [
            change(1, master),
        ]);
    });

    it("are taken off a frozen primary before the new one takes them, each as of the version that was read", () => {
        const changes = labelChanges("m-1", master, pods(master, replica, replica), ["m-1", "m-2"]);
        assert.deepEqual(changes, [change(0, out), change(1, master)]);
    });

    it("keep a former primary serving reads after a switchover", () => {
        assert.deepEqual(labelChanges("m-1", master, pods(master, replica), three)[0], change(0, replica));
    });

    it("take a replica that has dropped out of the group out of the Services", () => {
        assert.deepEqual(labelChanges("m-0", master, pods(master, replica, replica), ["m-0", "m-1"]), [change(2, out)]);
    });

    it("are changed by a replica on its own pod alone", () => {
        assert.deepEqual(labelChanges("m-1", out, pods(master, replica, replica), []), [change(1, out)]);
    });

    it("are not taken by a primary that lost the race to clear another's", async () => {
        const patched: unknown[] = [];
        const patch = async (_kind: string, name: string, body: object): Promise<never> => {
            patched.push([name, body]);
            throw new ApiError(409, "the object has been modified");
        };
        await new Labeller({ api: { patch } as unknown as KubernetesApi, log: assert.fail }).apply([
            change(0, out),
            change(1, master),
        ]);
        assert.deepEqual(patched, [["m-0", { metadata: { resourceVersion: "v0", labels: out } }]]);
    });
});
