import { checkCredentials, failedAnswer, RequestFailure, type Verdict } from "../cloud/failure";

interface SdkError extends Error {
    statusCode?: number;
    code?: string;
    details?: { errorCode?: string };
}

export const notAzure = (): RequestFailure =>
    new RequestFailure("fatal", "does not answer as Blob Storage does", "Check azure.endpoint.");

export const codeOf = (error: unknown): string | undefined =>
    (error as SdkError).details?.errorCode ?? (error as SdkError).code;

/** The codes whose status misleads. */
const meanings: Record<string, [Verdict, advice?: string]> = {
    Md5Mismatch: ["away"],
    AuthenticationFailed: ["fatal", checkCredentials],
    AuthorizationFailure: ["fatal", "Check the credentials, and the storage account's network rules."],
    AccountIsDisabled: ["fatal", "Enable the storage account."],
    BlobImmutableDueToPolicy: ["denied", "An immutability policy protects the blob."],
    BlobImmutableDueToLegalHold: ["denied", "A legal hold protects the blob."],
};

export function explainAzure(error: unknown): RequestFailure | undefined {
    const { statusCode: status, message } = error as SdkError;
    if (status === undefined) return undefined;
    if (status < 300) return notAzure();
    const code = codeOf(error);
    // A body that is no XML is quoted in the parser's message. The lines after the first are a request's id and time.
    const details = code === "PARSE_ERROR" ? [] : [code, message.split("\n")[0]];
    return failedAnswer(status, details, "azure.account, azure.container and azure.endpoint", meanings[code ?? ""]);
}
