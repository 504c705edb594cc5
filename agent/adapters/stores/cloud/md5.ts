import { createHash } from "node:crypto";

/** As Content-MD5 has it. A store refuses a body that does not match. */
export const md5Of = (body: string | Buffer): string => createHash("md5").update(body).digest("base64");
