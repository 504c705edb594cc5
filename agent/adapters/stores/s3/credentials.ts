// The credentials of a pod's own cloud identity: IRSA (a web identity token) or EKS Pod Identity. The SDK's default
// chain is not used, since it ends at the node's metadata service, and so at the node's role.
import { fromHttp } from "@aws-sdk/credential-provider-http";
import { fromWebToken } from "@aws-sdk/credential-provider-web-identity";
import { readFileSync } from "node:fs";
import type { Transport } from "../cloud/bucket";
import { RequestFailure } from "../cloud/failure";
import { type Grant, renewing } from "../cloud/identity";
import { clientConfig } from "./client-config";
import type { S3Credentials } from "./keys";

const advice = "Check the service account's IAM role, and that role's trust policy.";

function grantOf(granted: S3Credentials & { expiration?: Date }): Grant<S3Credentials> {
    const { accessKeyId, secretAccessKey, sessionToken, expiration } = granted;
    return { value: { accessKeyId, secretAccessKey, sessionToken }, expiresMs: expiration?.getTime() ?? 0 };
}

/** This provider takes no HTTP client, so its failures are told apart by their words. Its own client uses no proxy. */
function podIdentityFailure(url: string, { message }: Error): RequestFailure {
    const text = `gets no credentials from ${url} (${message.split("\n")[0]})`;
    const lasting = /status: 4(?!08|29)|URL not accepted|ENOENT/.test(message);
    return lasting ? new RequestFailure("fatal", text, advice) : new RequestFailure("away", text);
}

export function podCredentials({ toIdentity, toNode }: Transport, region: string): () => Promise<S3Credentials> {
    const { AWS_ROLE_ARN: roleArn, AWS_WEB_IDENTITY_TOKEN_FILE: identityFile, AWS_REGION } = process.env;
    if (roleArn && identityFile) {
        return renewing(toIdentity, advice, async (send) => {
            const webIdentityToken = readFileSync(identityFile, "utf8").trim();
            const role = { roleArn, roleSessionName: "quorate", webIdentityToken };
            return grantOf(await fromWebToken({ ...role, clientConfig: clientConfig(send, AWS_REGION ?? region) })());
        });
    }
    const { AWS_CONTAINER_CREDENTIALS_FULL_URI: url, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: tokenFile } = process.env;
    if (url && tokenFile) {
        return renewing(toNode, advice, async () => {
            try {
                return grantOf(await fromHttp({ maxRetries: 0, timeout: 20_000 })());
            } catch (error) {
                throw podIdentityFailure(url, error as Error);
            }
        });
    }
    const fix = "Set s3.credentialsSecretName, or give the service account an IAM role (IRSA or EKS Pod Identity).";
    return () => Promise.reject(new RequestFailure("fatal", "needs credentials, and there are none", fix));
}
