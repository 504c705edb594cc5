import { checkCredentials, failedAnswer, RequestFailure, type Verdict } from "../cloud/failure";

interface SdkError extends Error {
    Code?: string;
    $metadata?: { httpStatusCode?: number; clockSkewCorrected?: true };
}

export const notS3 = (): RequestFailure =>
    new RequestFailure("fatal", "does not answer as S3 does", "Check s3.endpoint.");

export const codeOf = (error: unknown): string | undefined => (error as SdkError).Code;

/** The codes whose status misleads. Ceph, for one, answers 403 for a full bucket. */
const meanings: [codes: RegExp, Verdict, advice?: string][] = [
    [/^(RequestTimeout|BadDigest|OperationAborted|InternalError)$/, "away"],
    [/QuotaExceeded/, "fatal", "Raise the quota of the bucket or its owner, or keep fewer backups."],
    [/^(InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken)$/, "fatal", checkCredentials],
    [/^UserSuspended$/, "fatal", "Have the store's administrator enable the user."],
    [/^RequestTimeTooSkewed$/, "fatal", "Set the clocks of the node and the store."],
    [/^ObjectLocked/, "denied", "The bucket's lock protects the object."],
    [/^(SecondLevelDomainForbidden|PathStyleDomainForbidden)$/, "fatal", "Set s3.forcePathStyle to false."],
];

export function explainS3(error: unknown): RequestFailure | undefined {
    const { Code: code, message, $metadata: { httpStatusCode: status, clockSkewCorrected } = {} } = error as SdkError;
    if (status === undefined) return undefined;
    if (status < 300 && !code) return notS3();
    const meaning = meanings.find(([codes]) => codes.test(code ?? ""));
    // The SDK's own words stand in for a message that is empty, as Ceph's are, or for a body that is no XML.
    const words = code && !/^Unknown(Error)?$/.test(message) ? message : undefined;
    const location = "s3.bucket, s3.region, s3.endpoint and s3.forcePathStyle";
    // The SDK signs the next attempt by the store's clock.
    if (clockSkewCorrected && code === "RequestTimeTooSkewed") return failedAnswer(status, [code], location, ["away"]);
    return failedAnswer(status, [code, words], location, meaning && [meaning[1], meaning[2]]);
}
