/** What the stores of every cloud have. */
export interface CloudSpec {
    /** Empty, or with a slash last. */
    prefix: string;
    endpoint?: string;
    credentialsSecretName?: string;
    caSecretName?: string;
}

export const folderPrefix = (path: string): string =>
    `${path.split("/").filter(Boolean).join("/")}/`.replace(/^\/$/, "");
