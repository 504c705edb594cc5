import { buffer } from "node:stream/consumers";
import { type RetryPolicy, StoreError } from "../../../backup/store";
import { messageOf } from "../../../core/errors";
import { open } from "../../http";
import { proxyAdvice, proxyFor, ProxyRefusal, routeTo, through } from "../../proxy";
import { trusting } from "../../trust";
import type { HttpReply, HttpRequest, Send, Transport } from "./bucket";
import { RequestFailure } from "./failure";

interface Route {
    idleMs: number;
    ca?: string;
    /** What to do about a certificate that is not trusted. */
    caAdvice?: string;
    direct?: true;
}

async function exchange(request: HttpRequest, { idleMs, ca }: Route, proxy: URL | undefined): Promise<HttpReply> {
    const { method, url, body, download } = request;
    const response = await open({ ...trusting(ca), ...routeTo(url, request.headers, proxy), method, body, idleMs });
    const { statusCode: status = 0, headers } = response;
    if (download && status < 300) return { status, headers, body: Buffer.alloc(0), stream: response };
    const reply = { status, headers, body: await buffer(response) };
    // Over plain HTTP the proxy may answer in the store's place, and then in neither XML nor JSON.
    const mayBeProxy = proxy && url.protocol === "http:" && !/xml|json/.test(headers["content-type"] ?? "");
    if (mayBeProxy && status > 400 && status !== 404) throw new ProxyRefusal(status, response.statusMessage);
    return reply;
}

function unreachable(error: unknown, url: URL, proxy: URL | undefined, { caAdvice }: Route): RequestFailure {
    if (error instanceof StoreError) return new RequestFailure("fatal", "cannot be reached", error.message);
    const message = `cannot be reached${through(proxy)} (${messageOf(error)})`;
    if (/certificate/.test(messageOf(error))) return new RequestFailure("fatal", message, caAdvice);
    const wrongLogin = error instanceof ProxyRefusal && error.status === 407;
    return new RequestFailure(wrongLogin ? "fatal" : "away", message, proxy && proxyAdvice(url));
}

function sender(route: Route): Send {
    return async (request) => {
        let proxy: URL | undefined;
        try {
            proxy = route.direct ? undefined : proxyFor(request.url, process.env);
            return await exchange(request, route, proxy);
        } catch (error) {
            throw unreachable(error, request.url, proxy, route);
        }
    };
}

/** `argument` is the store's, such as `s3`. */
export function createTransport(argument: string, ca: string | undefined, { limitMs }: RetryPolicy): Transport {
    // A caller that gives up soon on errors should not wait long for a silent store either.
    const idleMs = Math.min(Math.max(limitMs, 20_000), 60_000);
    return {
        toStore: sender({ idleMs, ca, caAdvice: `For a private CA, set ${argument}.caSecretName.` }),
        toIdentity: sender({ idleMs: 20_000, caAdvice: "For a private CA, set NODE_EXTRA_CA_CERTS." }),
        toNode: sender({ idleMs: 20_000, direct: true }),
    };
}
