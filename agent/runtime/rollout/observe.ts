import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { suppliedSecrets } from "../../contract/certificates";
import { stateName } from "../../contract/names";
import { bytesOf } from "../../contract/quantity";
import type { ClusterSpec } from "../../contract/spec";
import { isOverdue } from "../../core/decide/refused-pods";
import type { AuthorityChange, MemberObservation, RolloutObservation } from "../../core/decide/rollout-steps";
import { fingerprint } from "../../core/fingerprint";
import { whereaboutsOf } from "../../core/kubernetes/lost-pods";
import { imageOf, summaryOf } from "../../core/kubernetes/pods";
import { refusalOfMember } from "../../core/kubernetes/refusals";
import { Peers } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import { readClaims, recordOf, volumeInfoOf } from "../../core/record-store";
import { Stopwatch } from "../../core/timing";
import { capacityOf } from "../../core/volume-expansion";
import { dueChange } from "../../tls/authority";
import { allAuthorities } from "../../tls/credentials";
import { ensureCertificates, renewalIntervalMs } from "../../tls/renewal";

function storageOf(claim: PersistentVolumeClaim | undefined): { bytes: number; className?: string } {
    return { bytes: bytesOf(claim?.spec?.resources?.requests?.storage), className: claim?.spec?.storageClassName };
}

/** Gathers what the update's Job decides from. */
export class RolloutObserver {
    readonly peers: Peers;
    readonly addresses = new Map<string, string>();
    private readonly stopwatch: Stopwatch;
    /** The last `triggers.recover` that has acted. A recovery may cure a fault, so each fault is then timed anew. */
    private recovered: string | undefined;
    private certificates: { trust: string; change?: AuthorityChange; checkedAt: number } | undefined;
    private retriedAt: number | undefined;

    constructor(private readonly context: PodContext) {
        this.peers = new Peers(context.network);
        this.stopwatch = new Stopwatch(context.clock);
    }

    forgetCertificates(): void {
        this.certificates = undefined;
    }

    /** A member that the Job itself has restarted gets the whole time to answer again. */
    restartOutage(): void {
        this.stopwatch.seconds("outage", false);
    }

    noteRetry(): void {
        this.retriedAt = this.context.clock.uptimeMs();
    }

    async observe(statefulSet: StatefulSet, spec: ClusterSpec, provisioned: boolean): Promise<RolloutObservation> {
        const { context } = this;
        const state = await context.api.get("configmaps", stateName(context.cluster));
        const record = recordOf(state);
        this.recovered = record?.recovered;
        const scale = statefulSet.spec?.replicas ?? 0;
        // A new cluster's pods are asked for first, so that they start while its certificates are issued.
        // A flaw in a supplied Secret must stop the update before the pods can bootstrap a cluster.
        const podsFirst = !record && scale < spec.replicas && suppliedSecrets(spec.certificates).length === 0;
        // A supplied certificate may expire in hibernation, and must be valid only for waking.
        const asleep = spec.hibernate && record?.hibernatingSince && scale === 0;
        const { trust, change } = podsFirst || asleep ? { trust: "" } : await this.checkCertificates(spec);
        const names = context.members(spec);
        // Beyond the next free ordinal there is no pod, and a claim matters only while the record is missing.
        const near = names.slice(0, Math.max(scale, spec.replicas, Object.keys(record?.memberships ?? {}).length) + 1);
        const claims = await readClaims(context, record ? near : names);
        const members = await Promise.all(
            names.map(async (name, index) => {
                const member = await this.observeMember(name, statefulSet, spec, claims.get(name), near.includes(name));
                return {
                    ...member,
                    missing: await this.observeMissing(statefulSet, name, index < scale && !member.pod),
                };
            }),
        );
        return {
            spec,
            record,
            scale,
            podRevision: statefulSet.status?.updateRevision ?? "",
            claimTemplate: storageOf(statefulSet.spec?.volumeClaimTemplates?.[0]),
            members,
            trust,
            authorityChange: change,
            outageSeconds: this.stopwatch.seconds(
                "outage",
                !members.some(({ report }) => report?.leader && report.serving),
            ),
            sinceRetrySeconds: this.retriedAt && (context.clock.uptimeMs() - this.retriedAt) / 1000,
            provisioned,
            hibernation: record?.hibernatingSince
                ? { seconds: this.stopwatch.seconds("hibernating", true), backups: state.data ?? {} }
                : undefined,
        };
    }

    private async observeMember(
        name: string,
        statefulSet: StatefulSet,
        spec: ClusterSpec,
        claim: PersistentVolumeClaim | undefined,
        mayRun: boolean,
    ): Promise<MemberObservation> {
        const found = mayRun ? await this.context.api.find("pods", name) : undefined;
        const pod = found && summaryOf(found, spec.engine);
        const address = found?.status?.podIP;
        if (address) this.addresses.set(name, address);
        const report = await this.peers.report(name, address);
        return {
            name,
            pod,
            lost: found && whereaboutsOf(found, this.context.api.now()).lost,
            hasOtherImage: found && imageOf(found, spec.engine) !== imageOf(statefulSet.spec?.template, spec.engine),
            report,
            volumeInfo: volumeInfoOf(claim),
            claim: claim && this.observeClaim(claim, pod?.uid),
            unreadySeconds: this.stopwatch.seconds(`unready ${pod?.uid}`, pod?.ready === false),
            notServingSeconds: this.stopwatch.seconds(
                `not serving ${pod?.uid}`,
                pod?.ready === false && !report?.serving,
            ),
            // A crashing container runs for a moment between its crashes, which is no recovery.
            faultSeconds: this.faultSeconds(pod?.uid, pod?.fault !== undefined, pod?.ready === true),
            aloneSeconds: this.stopwatch.seconds(
                `alone ${pod?.uid}`,
                report?.remotePeersUp === false && !report.serving,
            ),
        };
    }

    private async observeMissing(
        { metadata }: StatefulSet,
        name: string,
        missing: boolean,
    ): Promise<MemberObservation["missing"]> {
        const { api, clock } = this.context;
        const seconds = this.stopwatch.seconds(`missing ${name}`, missing);
        if (!isOverdue(seconds)) return missing ? { seconds } : undefined;
        const events = await api.list("events", `involvedObject.uid=${metadata?.uid},reason=FailedCreate`);
        return { seconds, refusal: refusalOfMember(events, name, clock.now().getTime() - seconds * 1000) };
    }

    private observeClaim(claim: PersistentVolumeClaim, podUid: string | undefined): MemberObservation["claim"] {
        const { phase, conditions = [], allocatedResourceStatuses } = claim.status ?? {};
        const bound = Boolean(claim.spec?.volumeName);
        const infeasible = /Infeasible|Failed/.test(allocatedResourceStatuses?.storage ?? "");
        const pending = conditions.some(({ type }) => type === "FileSystemResizePending");
        return {
            ...storageOf(claim),
            bound,
            capacity: phase === "Bound" ? capacityOf(claim) : undefined,
            growthFailure: infeasible
                ? (conditions.find(({ type }) => type.endsWith("ResizeError"))?.message ?? "its driver refuses")
                : undefined,
            remountSeconds: this.stopwatch.seconds(`remount ${podUid}`, pending),
        };
    }

    private faultSeconds(uid: string | undefined, faulty: boolean, ready: boolean): number {
        return faulty || ready ? this.stopwatch.seconds(`fault ${uid} ${this.recovered}`, !ready) : 0;
    }

    private async checkCertificates(spec: ClusterSpec): Promise<{ trust: string; change?: AuthorityChange }> {
        const { context, certificates } = this;
        if (certificates && context.clock.uptimeMs() - certificates.checkedAt < renewalIntervalMs(spec))
            return certificates;
        const { authority, credentials } = await ensureCertificates(context, spec);
        const own = credentials.get("agent");
        if (own) this.peers.setCredentials(own);
        const change = await dueChange(context, spec, authority);
        const trust = fingerprint(allAuthorities((use) => credentials.get(use)));
        this.certificates = { trust, change, checkedAt: context.clock.uptimeMs() };
        return this.certificates;
    }
}
