// Short-lived credentials from a cloud's token service.
import type { Send } from "./bucket";
import { failureIn, isTransient, oneLine, RequestFailure } from "./failure";

export interface Grant<T> {
    value: T;
    expiresMs: number;
}

const renewalMarginMs = 5 * 60_000;

/** Amazon's STS gives these with status 400. */
const transientCodes = /<Code>(IDPCommunicationError|Throttling)/;

/** Throws for every error reply, and tells `onFailure` first, since identity libraries do not pass on the cause. */
function watched(send: Send, advice: string, onFailure: (failure: RequestFailure) => void): Send {
    return async (request) => {
        const service = `gets no credentials, since ${request.url.origin}`;
        try {
            const reply = await send(request);
            const { status, body } = reply;
            if (status < 300) return reply;
            if (isTransient(status) || transientCodes.test(body.toString()))
                throw new RequestFailure("away", `answers ${status}`);
            throw new RequestFailure("fatal", `refuses the identity (${status}: ${oneLine(body.toString())})`, advice);
        } catch (error) {
            const cause = failureIn(error);
            if (!cause) throw error;
            const failure = new RequestFailure(cause.verdict, `${service} ${cause.message}`, cause.advice);
            onFailure(failure);
            throw failure;
        }
    };
}

/**
 * Keeps a grant until shortly before it expires. `ask` makes a new client each time: the libraries' own caches pause
 * for minutes after a failure, and keep a token file's old content.
 */
export function renewing<T>(send: Send, advice: string, ask: (send: Send) => Promise<Grant<T>>): () => Promise<T> {
    let grant: Grant<T> | undefined;
    return async () => {
        if (grant && Date.now() < grant.expiresMs - renewalMarginMs) return grant.value;
        let failure: RequestFailure | undefined;
        grant = await ask(watched(send, advice, (seen) => (failure = seen))).catch((error: Error) => {
            const unexplained = new RequestFailure("fatal", `gets no credentials (${oneLine(error.message)})`, advice);
            throw failure ?? failureIn(error) ?? unexplained;
        });
        return grant.value;
    };
}

export const withBearerToken =
    (send: Send, token: () => Promise<string>): Send =>
    async (request) =>
        send({ ...request, headers: { ...request.headers, authorization: `Bearer ${await token()}` } });
