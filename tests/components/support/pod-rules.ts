import assert from "node:assert/strict";
import { containersOf } from "./clusters";
import type { Run } from "./program";

const restrictedVolumes = /^(configMap|csi|downwardAPI|emptyDir|ephemeral|persistentVolumeClaim|projected|secret)$/;

export const templateOf = ({ spec }: any): any => (spec?.jobTemplate?.spec ?? spec)?.template;

/** Those of CronJobs and Deployments too. */
export const everyPodIn = (run: Run): any[] => run.resources.flatMap(({ inputs }) => templateOf(inputs) ?? []);

/** The `restricted` Pod Security Standard. */
export function assertRestricted(pod: any): void {
    const { securityContext, volumes, hostNetwork, hostPID, hostIPC } = pod.spec;
    assert.ok(!hostNetwork && !hostPID && !hostIPC);
    for (const { name, ...source } of volumes) assert.match(Object.keys(source).join(), restrictedVolumes, name);
    for (const { name, ports = [], securityContext: own } of containersOf(pod)) {
        const context = { ...securityContext, ...own };
        assert.ok(context.runAsNonRoot && context.runAsUser > 0 && !context.privileged, name);
        assert.deepEqual(
            [context.allowPrivilegeEscalation, context.capabilities, context.seccompProfile],
            [false, { drop: ["ALL"] }, { type: "RuntimeDefault" }],
            name,
        );
        assert.ok(!ports.some(({ hostPort }: any) => hostPort), name);
    }
}
