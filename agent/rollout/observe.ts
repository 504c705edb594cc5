import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { type AuthorityChange, dueChange } from "../certificates/authority";
import { allTrusted } from "../certificates/credentials";
import { ensureCertificates, renewalIntervalMs } from "../certificates/renewal";
import { capacityOf } from "../cluster/growth";
import { Peers } from "../cluster/peers";
import { noteOf, readClaims, readRecord } from "../cluster/record-store";
import type { Site } from "../cluster/site";
import { bytesOf, type Description, suppliedSecrets } from "../description";
import { fingerprint } from "../files";
import { factsOf } from "../kubernetes/pods";
import { Stopwatch } from "../timing";
import type { MemberObservation, RolloutObservation } from "./steps";

function storageOf(claim: PersistentVolumeClaim | undefined): { bytes: number; className?: string } {
    return { bytes: bytesOf(claim?.spec?.resources?.requests?.storage), className: claim?.spec?.storageClassName };
}

/** Gathers what the update's Job decides from. */
export class RolloutObserver {
    readonly peers = new Peers();
    readonly addresses = new Map<string, string>();
    private readonly stopwatch = new Stopwatch();
    private certificates: { trust: string; change?: AuthorityChange; checkedAt: number } | undefined;

    constructor(private readonly site: Site) {}

    forgetCertificates(): void {
        this.certificates = undefined;
    }

    /** A member that the Job itself has restarted gets the whole time to answer again. */
    restartOutage(): void {
        this.stopwatch.seconds("outage", false);
    }

    async observe(
        statefulSet: StatefulSet,
        description: Description,
        provisioned: boolean,
    ): Promise<RolloutObservation> {
        const { site } = this;
        const record = await readRecord(site);
        const scale = statefulSet.spec?.replicas ?? 0;
        // A new cluster's pods are asked for first, so that they start while its certificates are issued.
        // A flaw in a supplied Secret must stop the update before they can found anything.
        const podsFirst =
            !record && scale < description.replicas && suppliedSecrets(description.certificates).length === 0;
        const { trust, change } = podsFirst ? { trust: "" } : await this.checkCertificates(description);
        const names = site.members(description);
        // Beyond the next free ordinal there is no pod, and a claim matters only while the record is missing.
        const near = names.slice(0, Math.max(scale, description.replicas, Object.keys(record?.seats ?? {}).length) + 1);
        const claims = await readClaims(site, record ? near : names);
        const members = await Promise.all(
            names.map((name) => this.observeMember(name, description, claims.get(name), near.includes(name))),
        );
        return {
            description,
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
            provisioned,
        };
    }

    private async observeMember(
        name: string,
        description: Description,
        claim: PersistentVolumeClaim | undefined,
        mayRun: boolean,
    ): Promise<MemberObservation> {
        const found = mayRun ? await this.site.api.find("pods", name) : undefined;
        const pod = found && factsOf(found, description.engine);
        const address = found?.status?.podIP;
        if (address) this.addresses.set(name, address);
        const report = await this.peers.report(name, address);
        return {
            name,
            pod,
            report,
            note: noteOf(claim),
            claim: claim && this.observeClaim(claim, pod?.uid),
            unreadySeconds: this.stopwatch.seconds(`unready ${pod?.uid}`, pod?.ready === false),
            // A crashing container runs for a moment between its crashes, which is no recovery.
            faultSeconds: this.faultSeconds(pod?.uid, pod?.fault !== undefined, pod?.ready === true),
            aloneSeconds: this.stopwatch.seconds(
                `alone ${pod?.uid}`,
                report?.remotePeersUp === false && !report.serving,
            ),
        };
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
        return faulty || ready ? this.stopwatch.seconds(`fault ${uid}`, !ready) : 0;
    }

    private async checkCertificates(description: Description): Promise<{ trust: string; change?: AuthorityChange }> {
        const { site, certificates } = this;
        if (certificates && performance.now() - certificates.checkedAt < renewalIntervalMs(description))
            return certificates;
        const { authority, credentials } = await ensureCertificates(site, description);
        const own = credentials.get("agent");
        if (own) this.peers.trust(own);
        const change = await dueChange(site, description, authority);
        const trust = fingerprint(allTrusted((use) => credentials.get(use)));
        this.certificates = { trust, change, checkedAt: performance.now() };
        return this.certificates;
    }
}
