import type { Site } from "../cluster/site";
import { annotations, type Description, roleLabel } from "../description";
import { log } from "../log";

/** Shows what a member is doing in its log and on its pod, where `kubectl` and the update's Job read it. */
export class PodState {
    private logged = "";
    private shown = "";
    private sending = false;
    private readonly ownLabels: Record<string, string> = {};

    constructor(private readonly site: Site) {}

    identify({ memberLabels }: Description): void {
        const { pod, cluster } = this.site;
        if (memberLabels?.name) this.ownLabels[memberLabels.name] = pod;
        if (memberLabels?.ordinal) this.ownLabels[memberLabels.ordinal] = pod.slice(cluster.length + 1);
    }

    /** Never fails, and is tried again on the next call if the API server is away. */
    async show(state: string, role = "starting"): Promise<void> {
        if (state !== this.logged) log(state);
        this.logged = state;
        if (this.sending || this.shown === role + state) return;
        this.sending = true;
        const metadata = {
            uid: this.site.podUid,
            labels: { ...this.ownLabels, [roleLabel]: role },
            annotations: { [annotations.state]: state },
        };
        this.shown = await this.site.api.patch("pods", this.site.pod, { metadata }).then(
            () => role + state,
            () => "",
        );
        this.sending = false;
    }
}
