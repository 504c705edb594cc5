import { join } from "node:path";
import { IMAGES } from "../images/names";
import { bundled } from "../support/bundle";
import { run } from "../support/run";
import { waitFor } from "../support/wait";
import type { Emulator } from "../tools/emulators";
import type { Kubectl } from "./kubectl";
import { forwardPort, startPod } from "./pod";

const port = 10_000;
const [unpacker, folder, copied] = ["/tmp/unpack.cjs", "/tmp/emulator", "/tmp/copied"];

/** Runs an emulator in a pod of the Node image, into which its files are copied. Returns its URL for other pods. */
export async function startEmulator(kubectl: Kubectl, name: string, emulator: Emulator): Promise<string> {
    const files = await emulator.install();
    const onceCopied = ["sh", "-c", `until [ -e ${copied} ]; do sleep 1; done; exec "$@"`, "sh"];
    await startPod(kubectl, {
        name,
        image: IMAGES.node,
        command: [...onceCopied, ...emulator.command(folder, "0.0.0.0", port)],
    });
    await kubectl.exec(name, ["sh", "-c", `cat >${unpacker}`], bundled(join(__dirname, "unpack-main.ts")));
    const unpack = ["sh", "-c", `node ${unpacker} ${folder} && touch ${copied}`];
    const copy = [
        "sh",
        "-c",
        'tar -c -C "$0" . | "$@"',
        files,
        ...kubectl.command(["exec", "-i", name, "--", ...unpack]),
    ];
    await run(copy, { env: kubectl.env });
    await kubectl.apply({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name },
        spec: { selector: { app: name }, ports: [{ port }] },
    });
    // A forwarded port ends with the first connection that the pod refuses, so each attempt has its own.
    await waitFor(`${name} to serve`, 120, async () => {
        const { url, stop } = await forwardPort(kubectl, name, port);
        await emulator.createBucket(url).finally(stop);
        return true;
    });
    return `http://${name}.${kubectl.namespace}.svc:${port}`;
}
