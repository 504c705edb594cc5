// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, for requests to a backup store. Node's own support is not used: it is missing
// before 22.21, puts the proxy's password in its errors, and knows neither subdomains nor CIDR ranges in NO_PROXY.
// Nor is https-proxy-agent, which hands on a proxy's refusal of a tunnel as if it were the store's answer.
import * as http from "node:http";
import * as https from "node:https";
import { BlockList, isIP } from "node:net";
import type { Duplex } from "node:stream";
import { connect, type ConnectionOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { StoreError } from "../backup/store";
import { bracketed } from "../core/addresses";
import { type Exchange, keepAlive } from "./http";

type Variables = Record<string, string | undefined>;

/** A proxy would reach its own loopback. */
const neverProxied = ["localhost", "127.0.0.0/8", "::1"];
const tunnelTimeoutMs = 20_000;

const variableFor = (url: string): string => (url.startsWith("https:") ? "HTTPS_PROXY" : "HTTP_PROXY");
const unbracketed = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");
const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

function isInRange(address: string, network: string, prefix: string | undefined): boolean {
    const bits = isIP(network) === 6 ? 128 : 32;
    const length = prefix === undefined ? bits : /^\d+$/.test(prefix) ? Number(prefix) : Infinity;
    if (isIP(address) !== isIP(network) || length > bits) return false;
    const range = new BlockList();
    range.addSubnet(network, length, familyOf(network));
    return range.check(address, familyOf(address));
}

/** An entry is `*`, a CIDR range, or an address or a domain with its subdomains, each perhaps with a port. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
    const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    if (onlyPort && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
    const [network = "", prefix] = unbracketed(name).split("/");
    if (isIP(network)) return isInRange(unbracketed(hostname), network, prefix);
    return name === "*" || `.${hostname}`.endsWith(`.${name.replace(/^\*?\./, "")}`);
}

/** The proxy through which `url` is reached, if any. */
export function proxyFor(url: URL, variables: Variables): URL | undefined {
    const read = (name: string): string => (variables[name.toLowerCase()] || variables[name])?.trim() ?? "";
    const name = variableFor(url.href);
    const exempt = [
        ...neverProxied,
        ...(read("NO_PROXY")
            .toLowerCase()
            .match(/[^\s,]+/g) ?? []),
    ];
    const given = read(name);
    if (!given || exempt.some((entry) => covers(entry, url))) return undefined;
    const text = given.includes("://") ? given : `http://${given}`;
    if (/^https?:\/\/[^/]+\/?$/i.test(text) && !/%(?![\da-f]{2})/i.test(text) && URL.canParse(text))
        return new URL(text);
    const shown = given.replace(/^(\w+:\/\/)?.*@/s, "$1(hidden)@");
    throw new StoreError(
        `${name} is "${shown}". Give a URL such as http://proxy.example.com:3128, with any password percent-encoded.`,
    );
}

function toProxy(proxy: URL, headers: http.OutgoingHttpHeaders): https.RequestOptions {
    const { protocol, hostname, port, auth } = urlToHttpOptions(proxy);
    const login = auth ? { "proxy-authorization": `Basic ${Buffer.from(auth).toString("base64")}` } : {};
    // Node would otherwise check an HTTPS proxy's certificate against the Host header, which names the store.
    const servername = isIP(hostname ?? "") ? "" : (hostname ?? "");
    return { protocol, hostname, port, servername, headers: { ...headers, ...login } };
}

/** The proxy's own answer, in place of the store's. */
export class ProxyRefusal extends Error {
    constructor(
        readonly status: number | undefined,
        reason: string | undefined,
    ) {
        super(`the proxy answers ${status} ${reason}`);
    }
}

/** Makes each TLS connection through a CONNECT tunnel, so the proxy sees only the store's name. */
class TunnelAgent extends https.Agent {
    constructor(private readonly proxy: URL) {
        super(keepAlive);
    }

    override createConnection(
        options: ConnectionOptions,
        done: (error: Error | null, socket?: Duplex) => void,
    ): undefined {
        const target = `${bracketed(options.host ?? "")}:${options.port}`;
        const request = (this.proxy.protocol === "http:" ? http : https).request({
            ...toProxy(this.proxy, { host: target }),
            method: "CONNECT",
            path: target,
            agent: false,
            timeout: tunnelTimeoutMs,
        });
        request.on("timeout", () => request.destroy(new Error(`no answer in ${tunnelTimeoutMs / 1000} s`)));
        request.on("error", done);
        request.on("connect", ({ statusCode, statusMessage }, socket) => {
            if (statusCode === 200) return done(null, connect({ ...options, socket: socket.setTimeout(0) }));
            socket.destroy();
            done(new ProxyRefusal(statusCode, statusMessage));
        });
        request.end();
        return undefined;
    }
}

const tunnels = new Map<string, TunnelAgent>();

/** The part of a request that takes it to `url`, through the proxy if there is one. */
export function routeTo(url: URL, headers: http.OutgoingHttpHeaders, proxy: URL | undefined): Exchange {
    if (!proxy) return { ...urlToHttpOptions(url), headers };
    if (url.protocol === "http:") return { ...toProxy(proxy, { ...headers, host: url.host }), path: url.href };
    if (!tunnels.has(proxy.href)) tunnels.set(proxy.href, new TunnelAgent(proxy));
    return { ...urlToHttpOptions(url), headers, agent: tunnels.get(proxy.href) };
}

/** For an error message. It leaves out the proxy's password. */
export const through = (proxy: URL | undefined): string => (proxy ? ` through the proxy ${proxy.host}` : "");

export const proxyAdvice = (url: URL): string => `Check ${variableFor(url.href)} and NO_PROXY.`;
