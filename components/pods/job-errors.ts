// The provider reports a failed Job as a list in which the cause comes after its own remarks.
import { errorIsShown } from "../../agent/contract/progress";

/** The last thing that the provider heard of the Job's pod, unless that only points to an error which is shown already. */
export function causeIn(error: string): string | undefined {
    const causes = error
        .split(/\n\s*\* /)
        .flatMap((item) => /^\[Pod [^\]]+\]: (.*)/s.exec(item.trim())?.slice(1) ?? [])
        .map((message) => message.replace(/^containers with \w+ status: \[[^\]]*\][\s-]*/, ""))
        // The kubelet says the latter of a container that never started, once the Job's deadline has ended its pod.
        .filter((message) => message !== "" && !message.startsWith("[ContainerStatusUnknown]"));
    const cause = causes.at(-1)?.replace(/^\[Error\] /, "");
    if (cause === undefined || cause.startsWith(errorIsShown)) return undefined;
    if (cause.includes("Insufficient ephemeral-storage"))
        return `No node has room for a backup's scratch space. Set backup.scratchClassName.\n${cause}`;
    if (!/^\[(ErrImage|ImagePull|InvalidImage)/.test(cause)) return cause;
    return `The Job's pod cannot pull its image. Check registry.agentImage and registry.mirror.\n${cause}`;
}
