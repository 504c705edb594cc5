import { createHash } from "node:crypto";
import type { Send, Upload } from "../cloud/bucket";
import { RequestFailure } from "../cloud/failure";
import { jsonIn } from "./client-options";
import { gcsFailure, notGcs } from "./errors";

const incomplete = 308;

/** Cloud Storage gives no MD5 for an object that a customer's key encrypts. */
export function checkStored(object: unknown, md5: string): void {
    const { name, md5Hash = md5 } = (object ?? {}) as { name?: string; md5Hash?: string };
    if (name === undefined) throw notGcs();
    if (md5Hash !== md5) throw new RequestFailure("fatal", `stored other bytes than were sent for ${name}`);
}

/** A part that is repeated is sent whole: Cloud Storage ignores the bytes that it has already. */
export function resumableUpload(send: Send, url: URL): Upload {
    const hash = createHash("md5");
    let hashedParts = 0;
    return {
        inOrder: true,
        async send({ index, offset, body, last }) {
            if (index === hashedParts) {
                hash.update(body);
                hashedParts++;
            }
            const [end, md5] = [offset + body.length, hash.copy().digest("base64")];
            const range = { "content-range": `bytes ${offset}-${end - 1}/${last ? end : "*"}` };
            const headers = last ? { ...range, "x-goog-hash": `md5=${md5}` } : range;
            const reply = await send({ method: "PUT", url, headers, body });
            if (reply.status < 300) return checkStored(jsonIn(reply), md5);
            if (reply.status !== incomplete) throw gcsFailure(reply.status, jsonIn(reply));
            if (last || reply.headers.range !== `bytes=0-${end - 1}`)
                throw new RequestFailure("away", "kept only some of a part");
        },
        async abort() {
            await send({ method: "DELETE", url, headers: { "content-length": "0" } });
        },
    };
}
