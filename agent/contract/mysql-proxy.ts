// What a MySQL cluster's members, its proxies and the component agree on.

export const proxyBundle = "mysql-proxy";
/** Its arguments are the names of all the members that the cluster could have. */
export const proxyCommand = "route";

export interface ProxySpec {
    pods: string[];
}

/** HAProxy has a frontend and a backend of each of these names, with a server named after each member. */
export const listeners = { writes: 3306, reads: 3307 } as const;
export type Listener = keyof typeof listeners;

export const proxyMetricsPort = 8404;

export const proxyPaths = {
    run: "/run/proxy",
    /** HAProxy's runtime API. */
    socket: "/run/proxy/haproxy.sock",
    /** The members' addresses, for a sidecar that restarts while the API server is away. */
    addresses: "/run/proxy/addresses.json",
} as const;

export const proxyLabels = {
    cluster: "quorate/proxy",
    /** "yes" or "no". The Services select by it, and the primary's sidecar sets it. */
    inService: "quorate/in-service",
} as const;

/** Where a member's sidecar tells the proxies its role, as a `RoleAnswer` in JSON. */
export const rolePort = 9784;

/** A member holds the request for this long, or until its answer differs from the one that is known. */
export const roleWaitMs = 1000;

/** The keys of the request's query. */
export interface RoleRequest {
    /** The answer that the proxy has, as it was sent. */
    known: string;
    /** The pod that asks, unless its HAProxy does not work. */
    proxy: string;
}

export interface RoleAnswer {
    /** With its namespace and a slash before it, since a pod's address may have passed to another cluster's member. */
    member: string;
    /** Which new connections the member takes. */
    takes?: Listener;
    /** The members that are ONLINE in its group, and the primary among them. Absent unless it serves. */
    group?: { online: string[]; primary?: string };
}
