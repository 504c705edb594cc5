import type { Pod } from "kubernetes-types/core/v1";
import assert from "node:assert/strict";
import { type AbsentMember, decideLoss, type LossObservation, staysLost } from "../../agent/core/decide/lost-members";
import { whereaboutsOf } from "../../agent/core/kubernetes/lost-pods";
import type { Membership } from "../../agent/core/record";
import { aRecord, aReport, membershipsOf, names, three, volumeOf } from "./support/cluster";

describe("whereaboutsOf", () => {
    const now = new Date("2026-01-01T12:00:00Z");
    const lost = (pod: Pod) => whereaboutsOf(pod, now).lost;
    const running = (ready: string, containersReady: string, deletionTimestamp?: string, phase = "Running"): Pod => ({
        metadata: { deletionTimestamp },
        status: {
            phase,
            conditions: [
                { type: "PodScheduled", status: "True" },
                { type: "Ready", status: ready },
                { type: "ContainersReady", status: containersReady },
            ],
        },
    });
    const pending = (message: string): Pod => ({
        status: { conditions: [{ type: "PodScheduled", status: "False", message }] },
    });

    it("tells a node that does not answer from containers that fail on a live one", () => {
        assert.equal(lost(running("False", "True")), "its node does not answer");
        assert.equal(lost(running("False", "False")), undefined);
        assert.equal(lost(running("True", "True")), undefined);
    });

    it("takes a deleted pod for lost only after its grace period, and not if its kubelet has ended it", () => {
        assert.match(lost(running("False", "False", "2026-01-01T11:59:59Z")), /has not stopped/);
        assert.equal(lost(running("False", "False", "2026-01-01T12:00:01Z")), undefined);
        assert.equal(lost(running("False", "False", "2026-01-01T11:00:00Z", "Failed")), undefined);
    });

    it("takes an unschedulable pod for lost only if its volume rules a node out", () => {
        for (const reason of ["didn't match PersistentVolume's node affinity", "had volume node affinity conflict"])
            assert.match(lost(pending(`0/2 nodes are available: 2 node(s) ${reason}.`)), /has its volume/);
        for (const reason of ["2 Insufficient cpu", "2 node(s) didn't match Pod's node affinity/selector"])
            assert.equal(lost(pending(`0/2 nodes are available: ${reason}.`)), undefined);
    });

    it("knows a pod that the scheduler has yet to see", () => {
        const awaits = (pod: Pod) => whereaboutsOf(pod, now).awaitsScheduler;
        assert.deepEqual([{}, { spec: { nodeName: "a", containers: [] } }, pending("full")].map(awaits), [
            true,
            false,
            false,
        ]);
    });
});

const pod = { uid: "pod", awaitsScheduler: false, lost: "its node does not answer" };
const claim = { uid: "claim", terminating: false };
const listing = (memberList: string[]) => names(2).map((member) => aReport(member, { memberList }));

describe("staysLost", () => {
    const stays = (change: Partial<LossObservation>, member: Partial<AbsentMember> = {}) =>
        staysLost({ reports: listing(names(2)), removesFromList: false, ...change }, { name: "m-2", pod, ...member });

    it("ends when the member's sidecar answers, or its pod is on a live node", () => {
        assert.equal(stays({}), true);
        assert.equal(stays({ reports: [aReport("m-2", { serving: false })] }), false);
        assert.equal(stays({}, { pod: { ...pod, lost: undefined } }), false);
    });

    it("lasts while one pod gives way to the next", () => {
        assert.equal(stays({}, { pod: undefined }), true);
        assert.equal(stays({}, { pod: { uid: "new", awaitsScheduler: true } }), true);
    });

    it("takes a server that its group still lists for alive, unless the list never drops one", () => {
        assert.equal(stays({ reports: listing(three) }), false);
        assert.equal(stays({ reports: listing(three), removesFromList: true }), true);
    });
});

describe("decideLoss", () => {
    const recordWith = (others: Record<string, Membership>, members = three) =>
        aRecord({ memberships: membershipsOf(members, others) });
    const decide = (change: Partial<LossObservation> = {}, member: Partial<AbsentMember> = {}) =>
        decideLoss({
            afterSeconds: 600,
            record: aRecord(),
            reports: listing(names(2)),
            removesFromList: true,
            absent: [{ name: "m-2", pod, claim, lostSeconds: 600, ...member }],
            ...change,
        });
    const givenUp: Membership = { phase: "rebuilding", lostClaim: "claim" };

    it("gives a member's volume up after the time, in the record first", () => {
        assert.deepEqual(decide(), { do: "give-up", member: "m-2", membership: givenUp, why: pod.lost });
    });

    it("makes no voter of a member that was only joining", () => {
        const step = decide({ record: recordWith({ "m-2": { phase: "joining" } }) });
        assert.equal(step.do === "give-up" && step.membership.phase, "joining");
    });

    const reasonsToWait: Record<string, Parameters<typeof decide>> = {
        "without the argument": [{ afterSeconds: undefined }],
        "while the sidecars are locked out of their servers": [
            { reports: names(2).map((member) => aReport(member, { lockedOut: "no password" })) },
        ],
        "before the time is up": [{}, { lostSeconds: 599 }],
        "on a pod that shows no lost node": [{}, { pod: { uid: "new", awaitsScheduler: true } }],
        "during a recovery": [{ record: aRecord({ recoveringFrom: "m-0" }) }],
        "while another member does not serve": [{ reports: [aReport("m-0"), aReport("m-1", { serving: false })] }],
        "while another runs on an unrecorded volume": [{ reports: [aReport("m-0"), aReport("m-1", { volume: "x" })] }],
        "while another is being rebuilt": [
            { record: recordWith({ "m-1": { volume: volumeOf("m-1"), phase: "rebuilding" } }) },
        ],
        "with two of five sound": [{ record: recordWith({}, names(5)) }],
    };
    for (const [reason, change] of Object.entries(reasonsToWait))
        it(`gives nothing up ${reason}`, () => assert.equal(decide(...change), undefined));

    describe("once the record shows a lost claim", () => {
        const record = recordWith({ "m-2": givenUp });
        const next = (member: Partial<AbsentMember>, change: Partial<LossObservation> = {}) =>
            decide({ record, ...change }, { lostSeconds: 0, ...member });
        const finish = { do: "finish", member: "m-2", membership: { phase: "rebuilding" } };

        it("does not end while the old server is in a group that it must leave by itself", () => {
            const successor = { claim: { uid: "new", terminating: false } };
            assert.equal(next(successor, { removesFromList: false, reports: listing(three) }), undefined);
            assert.deepEqual(next(successor, { removesFromList: false }), finish);
        });

        it("takes the member off the list, then deletes the claim, then the pod, and ends with a new claim", () => {
            assert.deepEqual(next({}, { reports: listing(three) }), { do: "remove-from-list", member: "m-2" });
            assert.deepEqual(next({}), { do: "delete-claim", member: "m-2", uid: "claim" });
            const terminating = { ...claim, terminating: true };
            assert.deepEqual(next({ claim: terminating }), { do: "delete-pod", member: "m-2", uid: "pod" });
            assert.equal(next({ claim: terminating, pod: undefined }), undefined);
            assert.deepEqual(next({ claim: { uid: "new", terminating: false } }), finish);
        });

        it("deletes a new pod that was left without a claim", () => {
            const step = next({ claim: undefined, pod: { uid: "new", awaitsScheduler: false } });
            assert.deepEqual(step, { do: "delete-pod", member: "m-2", uid: "new" });
        });

        it("keeps the claim if the majority has gone since, or the argument", () => {
            assert.equal(next({}, { reports: [aReport("m-0")] }), undefined);
            assert.deepEqual(next({}, { afterSeconds: undefined }), finish);
        });

        it("begins with no second member", () => {
            const absent = [
                { name: "m-3", pod, claim, lostSeconds: 600 },
                { name: "m-4", lostSeconds: 0 },
            ];
            const seen = { absent, reports: three.map((member) => aReport(member)) };
            assert.equal(decide({ ...seen, record: recordWith({}, names(5)) }).member, "m-3");
            assert.equal(decide({ ...seen, record: recordWith({ "m-4": givenUp }, names(5)) }), undefined);
        });
    });
});
