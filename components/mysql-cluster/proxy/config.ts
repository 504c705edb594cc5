import { mysqlPort } from "../../../agent/contract/mysql";
import { listeners, proxyMetricsPort, proxyPaths } from "../../../agent/contract/mysql-proxy";
import { probePaths } from "../../../agent/contract/ports";

export const podAddressVariable = "POD_IP";

/** For how long a proxy that is stopping lets its connections go on. */
export const softStopSeconds = 10;

/** For each listener of each proxy. */
const maxConnections = 10_000;

/** Longer than a failover. After that, a client is better off with an error. */
const holdSeconds = 15;

export const configFolder = "/etc/quorate";

/**
 * HAProxy closes a connection for which it has no server. Its own rules cannot wait for one, as they run again only
 * when the client sends something, and in MySQL the server speaks first.
 */
const holdScript = `core.register_action("hold", { "tcp-req" }, function(txn)
    local limit = core.now().sec + ${holdSeconds}
    while txn.f:nbsrv("writes") == 0 and core.now().sec < limit do core.msleep(10) end
end)
`;

const holdRules = [
    `    tcp-request inspect-delay ${holdSeconds + 2}s`,
    "    tcp-request content lua.hold if { nbsrv(writes) eq 0 }",
];

/** The first is for `kubectl port-forward`, and the second for a pod whose address is IPv6. */
const bind = (port: number): string[] => [`    bind :${port}`, `    bind "\${${podAddressVariable}}:${port}"`];

/** HAProxy's configuration. Every server is disabled until the sidecar has given it an address. */
function haproxyConfig(members: string[]): string {
    const listener = ([name, port]: [string, number]): string[] => [
        `listen ${name}`,
        ...bind(port),
        `    maxconn ${maxConnections}`,
        "    balance leastconn",
        ...(name === "writes" ? holdRules : []),
        ...members.map((member) => `    server ${member} 0.0.0.0:${mysqlPort} disabled`),
    ];
    const lines = [
        "global",
        `    stats socket ${proxyPaths.socket} mode 600 level admin`,
        `    lua-load ${configFolder}/hold.lua`,
        // By default both follow the node, and a large one would cost gigabytes.
        "    nbthread 1",
        `    fd-hard-limit ${5 * maxConnections}`,
        `    hard-stop-after ${softStopSeconds}s`,
        "defaults",
        "    mode tcp",
        "    timeout connect 1s",
        "    retries 3",
        "    option redispatch 1",
        // mysqld's wait_timeout is to decide. This is about the most that HAProxy allows.
        "    timeout client 24d",
        "    timeout server 24d",
        "    timeout client-fin 30s",
        "    timeout server-fin 30s",
        "    option tcpka",
        ...Object.entries(listeners).flatMap(listener),
        "frontend metrics",
        "    mode http",
        ...bind(proxyMetricsPort),
        "    timeout client 10s",
        `    monitor-uri ${probePaths.alive}`,
        "    http-request use-service prometheus-exporter",
    ];
    return `${lines.join("\n")}\n`;
}

/** By their names in `configFolder`. */
export const configFiles = (members: string[]): Record<string, string> => ({
    "haproxy.cfg": haproxyConfig(members),
    "hold.lua": holdScript,
});
