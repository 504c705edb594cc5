import assert from "node:assert/strict";
import type { Event } from "kubernetes-types/core/v1";
import { refusalOfMember } from "../../agent/core/kubernetes/refusals";
import type { KubernetesApi } from "../../agent/core/ports/kubernetes";
import { findRefusals } from "../../agent/runtime/sidecar/refused-backups";
import { aRecord } from "./support/cluster";
import { decideIn, gone, type MemberChange, outdated, type Situation } from "./support/rollout";

const quota = "failed quota: compute: must specify limits.cpu for: agent,prepare";
const storage =
    'persistentvolumeclaims "data-m-1" is forbidden: exceeded quota: disks, requested: requests.storage=8Gi';
const at = (second: number) => new Date(second * 1000).toISOString();

let version = 0;
const anEvent = (object: string, reason: string, second: number, message = ""): Event => {
    const [kind, name] = object.split("/");
    return {
        metadata: { resourceVersion: String(++version) },
        involvedObject: { kind, name, uid: name },
        type: reason.startsWith("Failed") ? "Warning" : "Normal",
        lastTimestamp: at(second),
        ...{ reason, message },
    };
};

describe("an update whose member gets no pod", () => {
    const refused = (seconds: number, reason = quota, current = true): MemberChange => ({
        ...gone,
        missing: { seconds, refusal: { reason, current } },
    });
    const stepFor = (member: MemberChange, more: Situation = {}): any => decideIn({ members: { 1: member }, ...more });

    it("makes the controller try again, also when no Event is left, and not in every pass", () => {
        assert.equal(stepFor(refused(1)).do, "wait");
        assert.equal(stepFor(refused(4)).do, "retry-creation");
        assert.equal(stepFor({ ...gone, missing: { seconds: 4 } }).do, "retry-creation");
        assert.equal(stepFor(refused(5), { sinceRetrySeconds: 1 }).do, "wait");
        assert.equal(stepFor(refused(11), { sinceRetrySeconds: 7 }).do, "retry-creation");
    });

    it("goes on trying at a slower pace, since Kubernetes lets a further Event through only minutes later", () => {
        const unexplained = { ...gone, missing: { seconds: 200 } };
        assert.equal(stepFor(unexplained, { sinceRetrySeconds: 31 }).do, "retry-creation");
        assert.equal(stepFor(unexplained, { sinceRetrySeconds: 7 }).do, "wait");
    });

    it("fails with the fix and Kubernetes' reason, and stops no other member", () => {
        assert.deepEqual(stepFor(refused(16), { all: outdated }), {
            do: "fail",
            why: `m-1: its pod is refused. Change resources and agentResources, or the quota or LimitRange. Kubernetes says: ${quota}`,
        });
    });

    it("trusts an Event from before only much later, and says so", () => {
        assert.equal(stepFor(refused(30, quota, false), { sinceRetrySeconds: 19 }).do, "wait");
        assert.match(stepFor(refused(61, quota, false)).why, /Earlier, Kubernetes said: failed quota/);
        assert.equal(stepFor({ ...gone, missing: { seconds: 61 } }, { sinceRetrySeconds: 19 }).do, "wait");
    });

    for (const [reason, fix] of [
        ["maximum memory usage per Container is 1Gi, but limit is 2Gi", /resources and agentResources/],
        ["unable to validate against any security context constraint: [limits]", /platformUserIds/],
        ["no PriorityClass with name high was found", /scheduling\.priorityClassName/],
        ["ValidatingAdmissionPolicy 'a' with binding 'a' denied request: no team", /labels, annotations/],
        [storage, /claim is refused\. Lower replicas/],
    ] as const)
        it(`names the argument for: ${reason}`, () => assert.match(stepFor(refused(16, reason)).why, fix));

    it("lets the scale-up that was refused be reverted", () => {
        const step = decideIn({ size: 4, spec: { replicas: 3 }, members: { 3: refused(16) } });
        assert.deepEqual(step, { do: "remove-membership", member: "m-3" });
    });

    describe("before the bootstrap, once the first claims fill a storage quota,", () => {
        const unclaimed = { ...refused(16, storage), claim: undefined, volumeInfo: undefined };
        const smaller = (volumeInfo, other: MemberChange = unclaimed) =>
            decideIn({
                record: null,
                scale: 0,
                claimTemplate: { bytes: 2 ** 33 },
                all: { ...gone, volumeInfo },
                members: { 1: other },
            }).do;
        const unused = { volume: "a", holdsData: false };

        it("names storage.size", () => {
            assert.match(stepFor(unclaimed, { record: null }).why, /^m-1: its claim is refused\. Lower storage\.size/);
        });

        it("makes unused claims again with a corrected size", () => assert.equal(smaller(unused), "correct-claims"));

        it("keeps claims that may hold data, and those that no member lacks", () => {
            assert.equal(smaller(undefined), "scale");
            assert.equal(smaller({ ...unused, holdsData: true }), "scale");
            assert.equal(smaller({ ...unused, record: aRecord() }), "restore-record");
            assert.equal(smaller(unused, {}), "scale");
        });
    });
});

describe("the StatefulSet controller's Events", () => {
    const failed = (second: number, message: string) => anEvent("StatefulSet/m", "FailedCreate", second, message);
    const events = [
        failed(2, `create Pod m-1 in StatefulSet m failed error: failed to create PVC data-m-1: ${storage}`),
        failed(1, 'create Pod m-1 in StatefulSet m failed error: pods "m-1" is forbidden: an earlier reason'),
        failed(
            3,
            `(combined from similar events): Create Pod m-2 in StatefulSet m failed error: pods "m-2" is forbidden: ${quota}`,
        ),
    ];

    it("give each member's last reason, in the API server's words alone", () => {
        assert.deepEqual(refusalOfMember(events, "m-1", 0), { reason: storage, current: true });
        assert.deepEqual(refusalOfMember(events, "m-2", 0), { reason: quota, current: true });
        assert.equal(refusalOfMember([], "m-0", 0), undefined);
    });

    it("give any member's last reason as an earlier one, where Kubernetes has dropped the member's own", () => {
        assert.deepEqual(refusalOfMember(events, "m-0", 0), { reason: quota, current: false });
        assert.deepEqual(refusalOfMember(events, "m-1", 2500), { reason: quota, current: false });
    });
});

describe("the search for refused backup pods", () => {
    const status = { backupCronJob: "m-backup", logShipper: "m-binlogs", lastBackup: at(10), logsThrough: at(10) };
    const refusal = (object: string, second = 20) =>
        anEvent(object, "FailedCreate", second, `Error creating: pods "any-x7x7x" is forbidden: ${quota}`);
    const found = async (...events: Event[]) => {
        const fieldOf = (event: Event, path: string) => path.split(".").reduce((value, key) => value[key], event);
        const list = async (_: string, selector: string) =>
            events.filter((event) =>
                selector.split(",").every((term) => fieldOf(event, term.split("=")[0]) === term.split("=")[1]),
            );
        const refusals = await findRefusals({ list } as unknown as KubernetesApi, status);
        return refusals.map(({ object, reason }) => `${object}: ${reason}`);
    };

    it("finds those of a scheduled backup and of the shipper", async () => {
        assert.deepEqual(await found(refusal("Job/m-backup-29000000"), refusal("ReplicaSet/m-binlogs-5d4f")), [
            `job/m-backup-29000000: ${quota}`,
            `replicaset/m-binlogs-5d4f: ${quota}`,
        ]);
    });

    it("finds a refused Job, and a refused scratch claim", async () => {
        const job = anEvent("CronJob/m-backup", "FailedCreate", 20, "Error creating job: too many");
        const claim = `ephemeral volume scratch: create PVC m-backup-29-x7x7x-scratch: ${storage}`;
        assert.deepEqual(await found(job), ["cronjob/m-backup: too many"]);
        assert.deepEqual(await found(anEvent("Pod/m-backup-29-x7x7x", "FailedBinding", 20, claim)), [
            `pod/m-backup-29-x7x7x: ${storage}`,
        ]);
    });

    it("finds a pod for whose scratch space no node has room, and none that only waits for a node", async () => {
        const lacking = (resource: string) =>
            found(anEvent("Pod/m-backup-29-x7x7x", "FailedScheduling", 20, `3 Insufficient ${resource}.`));
        assert.match((await lacking("ephemeral-storage")).join(), /ephemeral-storage\. Set backup\.scratchClassName/);
        assert.deepEqual(await lacking("cpu"), []);
    });

    it("passes over other workloads', and those that a pod or a backup has followed", async () => {
        const job = "Job/m-backup-29000000";
        assert.deepEqual(await found(refusal("Job/m-backup-update"), refusal("StatefulSet/m-backup")), []);
        assert.deepEqual(await found(refusal(job), anEvent(job, "SuccessfulCreate", 20)), []);
        assert.deepEqual(await found(refusal(job, 9)), []);
        assert.equal((await found(anEvent(job, "SuccessfulCreate", 19), refusal(job))).length, 1);
    });
});
