// The agent's two jobs beside an etcd operator, which runs the members itself.
import { dueChange } from "../certificates/authority";
import { ensureCertificates } from "../certificates/renewal";
import type { Site } from "../cluster/site";
import { type CertificateOrder, orderVariable } from "../description";
import type { OperatedEtcd } from "../kubernetes/api";
import { log, messageOf, onChange, Refusal } from "../log";
import { sleep } from "../timing";

export async function certify({ api, namespace }: Site): Promise<void> {
    const order = JSON.parse(process.env[orderVariable] ?? "") as CertificateOrder;
    // There is no StatefulSet to record Events on.
    const issuer = { api, namespace, announce: (_reason: string, message: string) => Promise.resolve(log(message)) };
    const { authority } = await ensureCertificates(issuer, order);
    if (await dueChange(issuer, order, authority)) {
        throw new Refusal(
            `tls.caSecretName is "${order.certificates.suppliedAuthoritySecretName}", which holds another CA than the members trust, and an operator cannot rotate it. Set it back.`,
        );
    }
}

/** What the cluster still lacks, or undefined once it is as its resource asks. */
export function operatorLacks({ spec, status }: OperatedEtcd): string | undefined {
    if (status?.phase === "Failed") {
        throw new Refusal(
            `The operator has given the cluster up: ${status.reason || "it gives no reason"}. That is final, so destroy it and create it again.`,
        );
    }
    // The phase is Running before any member is.
    if (!status?.phase) return "the operator to take the resource up. Is one running for this namespace?";
    const [ready, unready] = [status.members?.ready ?? [], status.members?.unready ?? []];
    if (unready.length > 0) return `${unready.join(", ")} to be ready`;
    if (ready.length !== spec.size) return `${spec.size} ready members, where there are ${ready.length}`;
    const upgrading = spec.version && status.currentVersion !== spec.version;
    return upgrading ? `version ${spec.version}, where the members run ${status.currentVersion}` : undefined;
}

export async function awaitOperator({ api, cluster }: Site): Promise<void> {
    const timeoutSeconds = Number(process.argv[3]);
    const tell = onChange((lack) => log(`waiting for ${lack}`));
    for (;;) {
        const lack = await api
            .get("etcdclusters", cluster)
            .then(operatorLacks, (error: unknown) => `the resource to be readable (${messageOf(error)})`);
        if (!lack) return;
        if (process.uptime() > timeoutSeconds)
            throw new Refusal(`Gave up after ${timeoutSeconds} s (timeoutSeconds), waiting for ${lack}`);
        tell(lack);
        await sleep(500);
    }
}
