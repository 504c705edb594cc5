import { failedAnswer, RequestFailure } from "../cloud/failure";

interface ErrorBody {
    error?: { message?: string; errors?: { reason?: string }[] };
}

export const notGcs = (): RequestFailure =>
    new RequestFailure("fatal", "does not answer as Cloud Storage does", "Check gcs.endpoint.");

export const statusOf = (error: unknown): number | undefined =>
    (error as { response?: { status: number } }).response?.status;

/** `body` is JSON, or text for a download. */
export function gcsFailure(status: number, body: unknown): RequestFailure {
    const { message, errors: [{ reason } = {}] = [] } = (body as ErrorBody | undefined)?.error ?? {};
    const details = typeof body === "string" ? [body] : [reason, message];
    const locked = reason === "retentionPolicyNotMet" || reason === "objectUnderActiveHold";
    const lock = "The bucket's retention policy or a hold protects the object.";
    return failedAnswer(status, details, "gcs.bucket and gcs.endpoint", locked ? ["denied", lock] : undefined);
}

export function explainGcs(error: unknown): RequestFailure | undefined {
    const { response } = error as { response?: { status: number; data: unknown } };
    return response && gcsFailure(response.status, response.data);
}
