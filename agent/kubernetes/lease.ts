import { log, messageOf } from "../log";
import { type Api, tolerating } from "./api";

const durationSeconds = 15;

/** The one Lease that a cluster's voluntary disruptions share, so that no two overlap. A failover never takes it. */
export class DisruptionLease {
    private renewal: NodeJS.Timeout | undefined;
    private seen = { version: "", at: 0 };

    constructor(
        private readonly api: Api,
        private readonly name: string,
        private readonly holder: string,
    ) {}

    get held(): boolean {
        return this.renewal !== undefined;
    }

    /** Takes the Lease and keeps renewing it, or returns false while another holds it. */
    async acquire(): Promise<boolean> {
        const { metadata, spec } = await this.api.get("leases", this.name);
        const version = metadata?.resourceVersion ?? "";
        // Expiry is judged on this process's own clock, since nodes' clocks differ.
        if (version !== this.seen.version) this.seen = { version, at: performance.now() };
        const abandoned = performance.now() - this.seen.at > durationSeconds * 1000;
        if (spec?.holderIdentity && spec.holderIdentity !== this.holder && !abandoned) {
            this.stopRenewing();
            return false;
        }
        if (!(await this.write(version, this.holder))) return false;
        this.renewal ??= setInterval(() => void this.acquire().catch(complain), (durationSeconds * 1000) / 3);
        return true;
    }

    async release(): Promise<void> {
        if (!this.held) return;
        this.stopRenewing();
        const { metadata, spec } = await this.api.get("leases", this.name);
        if (spec?.holderIdentity === this.holder) await this.write(metadata?.resourceVersion, null);
    }

    private stopRenewing(): void {
        clearInterval(this.renewal);
        this.renewal = undefined;
    }

    private async write(resourceVersion: string | undefined, holderIdentity: string | null): Promise<boolean> {
        const renewTime = new Date().toISOString().replace("Z", "000Z");
        const spec = { holderIdentity, leaseDurationSeconds: durationSeconds, renewTime };
        const change = this.api.patch("leases", this.name, { metadata: { resourceVersion }, spec });
        return (await tolerating([409], change)) !== undefined;
    }
}

function complain(error: unknown): void {
    log(`cannot renew the disruption Lease: ${messageOf(error)}`);
}
