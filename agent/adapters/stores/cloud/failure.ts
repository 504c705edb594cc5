/**
 * - "away": it may pass, so the request is tried again.
 * - "denied": the store knows the credentials, and does not allow the request.
 * - "fatal": any other that trying again will not cure.
 */
export type Verdict = "away" | "denied" | "fatal";

/**
 * One failed request. Its message follows the store's name.
 *
 * Each bundle has its own copy of a class, so `failureIn` knows this by its shape, and only the Jobs' bundle makes a
 * `StoreError` of it.
 */
export class RequestFailure extends Error {
    constructor(
        readonly verdict: Verdict,
        message: string,
        readonly advice?: string,
    ) {
        super(message);
    }
}

/** Looks among the causes too, since SDKs wrap errors. */
export function failureIn(error: unknown): RequestFailure | undefined {
    if (!(error instanceof Error)) return undefined;
    return "verdict" in error ? (error as RequestFailure) : failureIn(error.cause);
}

export const isTransient = (status: number): boolean =>
    status === 408 || status === 429 || (status >= 500 && status !== 501);

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim().slice(0, 400);

export const checkCredentials = "Check the credentials and their permissions.";

/** A store's error reply. Unless the cloud `knows` better, its status decides. `location` names the arguments to check. */
export function failedAnswer(
    status: number,
    details: (string | undefined)[],
    location: string,
    knows?: [Verdict, advice?: string],
): RequestFailure {
    const detail = oneLine(details.filter(Boolean).join(": "));
    const message = `answers ${status}${detail && ` (${detail})`}`;
    if (knows) return new RequestFailure(knows[0], message, knows[1]);
    if (isTransient(status)) return new RequestFailure("away", message);
    if (status === 403) return new RequestFailure("denied", message, checkCredentials);
    return new RequestFailure("fatal", message, status === 401 ? checkCredentials : `Check ${location}.`);
}
