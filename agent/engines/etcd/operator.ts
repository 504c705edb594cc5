// The agent's two Jobs for a cluster whose members an etcd operator runs.
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { TlsSpec } from "../../contract/spec";
import { messageOf, onChange, TerminalError } from "../../core/errors";
import type { PodContext } from "../../core/pod-context";
import { dueChange } from "../../tls/authority";
import { ensureCertificates } from "../../tls/renewal";

/** The operator's custom resource. */
export interface OperatedEtcd {
    metadata?: ObjectMeta;
    spec: { size: number; version?: string };
    status?: {
        phase?: string;
        reason?: string;
        currentVersion?: string;
        members?: { ready?: string[]; unready?: string[] };
    };
}

const etcdClusters = "etcd.database.coreos.com/v1beta2/etcdclusters";

declare module "../../core/ports/kubernetes" {
    interface Kinds {
        [etcdClusters]: OperatedEtcd;
    }
}

export async function certify(context: PodContext, spec: TlsSpec): Promise<void> {
    // There is no StatefulSet to record Events on.
    const issuer = {
        ...context,
        recordEvent: (_reason: string, message: string) => Promise.resolve(context.log(message)),
    };
    const { authority } = await ensureCertificates(issuer, spec);
    if (await dueChange(issuer, spec, authority)) {
        throw new TerminalError(
            `tls.caSecretName is "${spec.certificates.suppliedAuthoritySecretName}", which holds another CA than the members trust, and an operator cannot rotate it. Set it back.`,
        );
    }
}

/** What the cluster still lacks, or undefined once it is as its resource asks. */
export function operatorLacks({ spec, status }: OperatedEtcd): string | undefined {
    if (status?.phase === "Failed") {
        throw new TerminalError(
            `The operator has marked the cluster Failed: ${status.reason || "it gives no reason"}. That is final, so destroy it and create it again.`,
        );
    }
    // The phase is Running before any member is.
    if (!status?.phase) return "the operator to reconcile the resource. Is one running for this namespace?";
    const [ready, unready] = [status.members?.ready ?? [], status.members?.unready ?? []];
    if (unready.length > 0) return `${unready.join(", ")} to be ready`;
    if (ready.length !== spec.size) return `${spec.size} ready members, where there are ${ready.length}`;
    const upgrading = spec.version && status.currentVersion !== spec.version;
    return upgrading ? `version ${spec.version}, where the members run ${status.currentVersion}` : undefined;
}

export async function awaitOperator({ api, clock, cluster, log }: PodContext, timeoutSeconds: number): Promise<void> {
    const tell = onChange((lack) => log(`waiting for ${lack}`));
    for (;;) {
        const lack = await api
            .get(etcdClusters, cluster)
            .then(operatorLacks, (error: unknown) => `the resource to be readable (${messageOf(error)})`);
        if (!lack) return;
        if (clock.uptimeMs() > timeoutSeconds * 1000)
            throw new TerminalError(`Gave up after ${timeoutSeconds} s (timeoutSeconds), waiting for ${lack}`);
        tell(lack);
        await clock.sleep(500);
    }
}
