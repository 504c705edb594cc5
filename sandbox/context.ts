import { findProgram, run } from "./support/run";

/** Refuses a `--context` that cannot be used. It reads the user's kubeconfig, and changes nothing there. */
export async function checkContext(context: string): Promise<void> {
    const missing = ["pulumi", "kubectl"].filter((program) => !findProgram(program));
    if (missing.length > 0) throw new Error(`--context needs ${missing.join(" and ")} on PATH.`);
    const contexts = (await run(["kubectl", "config", "get-contexts", "-o", "name"])).split("\n").filter(Boolean);
    if (!contexts.includes(context)) {
        throw new Error(
            `--context is "${context}", which your kubeconfig lacks. Use one of: ${contexts.join(", ") || "(it has none)"}.`,
        );
    }
}
