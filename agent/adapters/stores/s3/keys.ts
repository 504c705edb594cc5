export interface S3Credentials {
    accessKeyId: string;
    secretAccessKey: string;
    sessionToken?: string;
}

export function keysIn(variables: Record<string, string | undefined>): S3Credentials | undefined {
    // A Secret made with `echo` ends in a newline, which no key does.
    const [accessKeyId, secretAccessKey, sessionToken] = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"].map(
        (name) => variables[`AWS_${name}`]?.trim() || undefined,
    );
    return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
}
