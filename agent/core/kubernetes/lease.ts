import type { Lease } from "kubernetes-types/coordination/v1";
import { leaseName } from "../../contract/names";
import { messageOf } from "../errors";
import type { PodContext } from "../pod-context";
import { tolerating } from "../ports/kubernetes";

const durationSeconds = 15;
/** How long after SIGTERM a holder has to end its step and release. A step that takes longer leaves the Lease to expire. */
const exitDelayMs = 10_000;

type Holder = Pick<PodContext, "api" | "clock" | "log" | "pod" | "stopping" | "uninterrupted">;

/** A Lease that one pod at a time holds, and renews while it works. */
export class HeldLease {
    /** The holder that had let the Lease expire when this pod took it. */
    takenFrom: string | undefined;
    private cancelRenewal: (() => void) | undefined;
    private allowExit: (() => void) | undefined;
    private renewals: Promise<unknown> | undefined;
    private seen = { version: "", at: 0 };

    constructor(
        private readonly context: Holder,
        private readonly name: string,
    ) {}

    /** Whether a disruptive step may begin. After SIGTERM none may, though the Lease is kept for one under way. */
    get held(): boolean {
        return this.cancelRenewal !== undefined && !this.context.stopping();
    }

    /**
     * Takes the Lease and keeps renewing it, or returns false while another pod holds it. A caller is between two
     * steps, so after SIGTERM this releases the Lease instead.
     */
    async acquire(): Promise<boolean> {
        if (!this.context.stopping()) return this.delayingExit(this.take());
        await this.release();
        return false;
    }

    async release(): Promise<void> {
        if (!this.cancelRenewal) return;
        this.stopRenewing();
        await this.delayingExit(this.clearHolder());
    }

    private delayingExit<T>(work: Promise<T>): Promise<T> {
        return this.context.uninterrupted(work, exitDelayMs);
    }

    private async take(): Promise<boolean> {
        if (!(await this.claim())) return false;
        if (this.cancelRenewal) return true;
        this.keepRenewing();
        void this.delayingExit(new Promise<void>((resolve) => (this.allowExit = resolve)));
        return true;
    }

    private async claim(): Promise<boolean> {
        const { clock, pod } = this.context;
        const { metadata, spec } = await this.read().catch((error: unknown) => {
            // Time without the API server does not count towards expiry, as the holder could not renew either.
            this.seen.version = "";
            throw error;
        });
        const version = metadata?.resourceVersion ?? "";
        // Expiry is judged on this process's own clock, since nodes' clocks differ.
        if (version !== this.seen.version) this.seen = { version, at: clock.uptimeMs() };
        const expired = clock.uptimeMs() - this.seen.at > durationSeconds * 1000;
        if (spec?.holderIdentity && spec.holderIdentity !== pod && !expired) {
            this.stopRenewing();
            return false;
        }
        if (spec?.holderIdentity !== pod) this.takenFrom = spec?.holderIdentity;
        return this.write(version, pod);
    }

    private async clearHolder(): Promise<void> {
        // A renewal that ended later would take the Lease again.
        await this.renewals;
        const { metadata, spec } = await this.context.api.get("leases", this.name);
        if (spec?.holderIdentity === this.context.pod) await this.write(metadata?.resourceVersion, null);
    }

    /** Argo CD leaves Leases out of a sync, so the agent makes this one if nobody else has. */
    private async read(): Promise<Lease> {
        const { api } = this.context;
        const { name } = this;
        const existing = await api.find("leases", name);
        if (existing) return existing;
        await api.apply(
            "leases",
            name,
            { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { name } },
            "quorate-agent",
        );
        return api.get("leases", name);
    }

    private keepRenewing(): void {
        const { clock, log } = this.context;
        this.cancelRenewal = clock.setTimer((durationSeconds * 1000) / 3, () => {
            this.keepRenewing();
            const earlier = this.renewals;
            this.renewals = this.claim()
                .catch((error: unknown) => log(`cannot renew the Lease ${this.name}: ${messageOf(error)}`))
                .then(() => earlier);
        });
    }

    private stopRenewing(): void {
        this.cancelRenewal?.();
        this.cancelRenewal = undefined;
        this.allowExit?.();
    }

    private async write(resourceVersion: string | undefined, holderIdentity: string | null): Promise<boolean> {
        const { api, clock } = this.context;
        // A Lease's times have microseconds.
        const renewTime = clock.now().toISOString().replace("Z", "000Z");
        const spec = { holderIdentity, leaseDurationSeconds: durationSeconds, renewTime };
        const change = api.patch("leases", this.name, { metadata: { resourceVersion }, spec });
        return (await tolerating([409], change)) !== undefined;
    }
}

/** The one Lease that a cluster's voluntary disruptions share, so that no two overlap. A failover never takes it. */
export class DisruptionLease extends HeldLease {
    constructor(context: Holder & Pick<PodContext, "cluster">) {
        super(context, leaseName(context.cluster));
    }
}
