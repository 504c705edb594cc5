import { randomBytes } from "node:crypto";
import { IMAGES } from "../images/names";
import { RunningProgram } from "../node/program";
import { CONFIG_VARIABLE } from "../node/program-config";
import { bundled } from "../support/bundle";
import type { Kubectl } from "./kubectl";
import { idle, startPod } from "./pod";

const pod = "programs";

/** Runs a program in a pod, and so needs only the API server. A namespace's programs share one pod. */
export async function startInPod(kubectl: Kubectl, script: string, config: object): Promise<RunningProgram> {
    if ((await kubectl.list("pods", `app=${pod}`)).length === 0)
        await startPod(kubectl, { name: pod, image: IMAGES.node, command: idle });
    const file = `/tmp/${randomBytes(4).toString("hex")}.cjs`;
    // The configuration holds credentials, so it travels in the file and not in an argument.
    const setting = `process.env.${CONFIG_VARIABLE} = ${JSON.stringify(JSON.stringify(config))};\n`;
    await kubectl.exec(pod, ["sh", "-c", 'cat >"$0"', file], setting + bundled(script));
    return new RunningProgram(script, kubectl.command(["exec", "-i", pod, "--", "node", file]), kubectl.env);
}
