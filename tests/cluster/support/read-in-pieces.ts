// Runs in a pod, on the agent's own Node. It prints each way of cutting a stored object that cannot be read back.
import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { Passphrase } from "../../../agent/backup/encryption";
import { putObject } from "../../../agent/backup/objects";
import { contentOfObject, MemoryStore } from "../../unit/support/archive";

const emptyFrame = Buffer.from("28b52ffd2000010000", "hex");

async function main() {
    // For content that arrives like this, Node ends the object with a second, empty frame.
    const content = [randomBytes(200), randomBytes(3000)];
    const failures: string[] = [];
    let endsInEmptyFrame = false;
    for (const passphrase of [undefined, new Passphrase("secret")]) {
        const store = new MemoryStore();
        const repository = {
            store,
            compression: "zstd",
            passphrase,
            identity: await passphrase?.identityIn(store, ""),
        } as const;
        const object = await putObject(repository, "", "data", content);
        const whole = store.objects.get(object.file)!;
        endsInEmptyFrame ||= whole.subarray(-emptyFrame.length).equals(emptyFrame);
        for (let last = 1; last <= 20; last++) {
            const tail = whole.subarray(-last);
            for (const rest of [[tail], [...tail].map((byte) => Buffer.of(byte))]) {
                store.get = async () => Readable.from([whole.subarray(0, -last), ...rest]);
                const read = await contentOfObject(repository, "", object).catch((error) => Buffer.from(error.message));
                if (!read.equals(Buffer.concat(content))) failures.push(`${last}: ${read.subarray(0, 200)}`);
            }
        }
    }
    console.log(JSON.stringify({ endsInEmptyFrame, failures }));
}

void main();
