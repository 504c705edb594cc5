import type { Pod } from "kubernetes-types/core/v1";
import assert from "node:assert/strict";
import { summaryOf } from "../../agent/core/kubernetes/pods";
import { decideIn, type MemberChange } from "./support/rollout";

const mysqldError = (text: string) =>
    `2030-01-01T00:00:00.000000Z 0 [ERROR] [MY-000067] [Server] ${text}\n2030-01-01T00:00:00.000000Z 0 [ERROR] [MY-010119] [Server] Aborting\n`;

function crashed(name: string, message: string, exitCode = 1): Pod {
    const state = { waiting: { reason: "CrashLoopBackOff" } };
    const status = { name, image: "", imageID: "", ready: false, restartCount: 1, state };
    return { status: { initContainerStatuses: [{ ...status, lastState: { terminated: { exitCode, message } } }] } };
}

describe("an update's error", () => {
    function errorFor(engine: string, pod: Pod) {
        const member = { pod: { ...summaryOf(pod, engine), revision: "current" }, report: null, faultSeconds: 60 };
        const step = decideIn({ spec: { engine }, members: { 2: member } });
        return step.do === "fail" && step.why.split("\n");
    }

    it("gives the member, the cause and the fix when mysqld rejects a setting", () =>
        assert.deepEqual(errorFor("mysql", crashed("mysql", mysqldError("unknown variable 'x=1'."))), [
            "m-2: unknown variable 'x=1'.",
            "If settings caused this, correct it and run pulumi up again.",
            "The container mysql keeps exiting with code 1.",
        ]));

    it("names extraFlags for etcd, and no argument for another container", () => {
        assert.match(errorFor("etcd", crashed("etcd", "bad"))[1], /^If extraFlags caused this/);
        assert.deepEqual(errorFor("etcd", crashed("prepare", "refused")), [
            "m-2: refused",
            "The container prepare keeps exiting with code 1.",
        ]);
    });

    it("is at once the fault that a member reports, unless this update may still cure it", () => {
        const decide = ({ pod, report }: MemberChange) =>
            decideIn({
                members: { 2: { pod: { ready: false, ...pod }, report: { serving: false, fault: "so", ...report } } },
            });
        assert.deepEqual(decide({}), { do: "fail", why: "m-2: so" });
        for (const curable of [
            { pod: { revision: "former" } },
            { pod: { terminating: true } },
            { report: { revision: "former" } },
        ])
            assert.equal(decide(curable).do, "wait");
    });
});
