import { claimName } from "../../contract/names";
import type { PodContext } from "../../core/pod-context";

/** Kubernetes' last Warning Events about the member that an update waits for, which often are all that tells the cause. */
export async function warningsAbout(context: PodContext, member: string | undefined): Promise<string[]> {
    const names = member ? [claimName(member), member, context.cluster] : [];
    const lists = await Promise.all(
        names.map((name) => context.api.list("events", `involvedObject.name=${name},type=Warning`)),
    );
    return lists.flatMap((events) => {
        const last = events
            .filter(({ source }) => source?.component !== "quorate")
            .toSorted((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))
            .at(-1);
        return last ? [`${last.involvedObject.kind} ${last.involvedObject.name}: ${last.message}`] : [];
    });
}
