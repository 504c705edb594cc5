// A sidecar that stood still answers requests whose senders have long gone on, and its cached record is as old as they.
import assert from "node:assert/strict";
import { encodeRecord } from "../../agent/core/stored-formats";
import { etcdActions } from "../../agent/engines/etcd/actions";
import { aRecord, membershipsOf, names } from "./support/cluster";

/** Actions on a cluster in which m-2 is established, by a sidecar whose cache shows other memberships. */
function actionsWith(cached: ReturnType<typeof membershipsOf>) {
    const url = "https://m-2:2380";
    const calls: string[] = [];
    const api = { get: async () => ({ data: { record: encodeRecord(aRecord()) } }) };
    const cache = {
        context: { cluster: "m", api, recordEvent: async () => {} },
        spec: { spread: { "m-2": url } },
        record: aRecord({ memberships: cached }),
    };
    const call = async (method: string) => {
        calls.push(method);
        return { members: [{ id: "2", name: "m-2", peerUrls: [url] }] };
    };
    return { calls, actions: etcdActions(cache as never, { call } as never) };
}

describe("a late request to an etcd sidecar", () => {
    it("does not add a member as a learner that has joined since", async () => {
        const { calls, actions } = actionsWith(membershipsOf(names(2), { "m-2": { volume: "new", phase: "joining" } }));
        await assert.rejects(actions.addLearner({ member: "m-2" }), /does not show that m-2 is joining/);
        assert.deepEqual(calls, ["Cluster/MemberList"]);
    });

    it("does not remove a member that a scale-up has added again", async () => {
        const { calls, actions } = actionsWith(membershipsOf(names(2)));
        await assert.rejects(actions.removeMember({ member: "m-2" }), /m-2 is in the cluster record/);
        assert.deepEqual(calls, ["Cluster/MemberList"]);
    });
});
