import { createHash } from "node:crypto";

export function fingerprint(content: string): string {
    return createHash("sha256").update(content).digest("hex").slice(0, 16);
}
