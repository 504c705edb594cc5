import type { GcsSpec } from "../../../contract/stores/gcs";

/** A service account's key, or the file that `gcloud auth application-default login` writes. */
export interface KeyFile {
    type: "service_account" | "authorized_user";
    token_uri?: string;
}

export type GcsCredentials = { keyFile: KeyFile } | { accessToken: string };

export interface GcsOptions extends GcsSpec {
    /** Without them, the pod's own identity is used. */
    credentials?: GcsCredentials;
}

export function keyFileIn(text: string): KeyFile | undefined {
    try {
        const parsed = JSON.parse(text) as KeyFile;
        return ["service_account", "authorized_user"].includes(parsed.type) ? parsed : undefined;
    } catch {
        // The parser's message would quote the key.
        return undefined;
    }
}

/** Tools differ in what they call the file, so the Secret's key may have any name. */
export function credentialsIn(secret: Record<string, string>): GcsCredentials | undefined {
    const keyFile = Object.values(secret).map(keyFileIn).find(Boolean);
    return keyFile && { keyFile };
}
