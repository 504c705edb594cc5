import { systemClock } from "../adapters/clock";
import { localDisk } from "../adapters/disk";
import { InClusterApi } from "../adapters/kubernetes";
import { haproxyAt } from "../adapters/mysql/haproxy";
import { podNetwork } from "../adapters/network";
import { logToConsole } from "../adapters/process";
import { proxyCommand, proxyPaths } from "../contract/mysql-proxy";
import type { ProxyPorts } from "../engines/mysql/proxy/members";
import { startProxySidecar } from "../engines/mysql/proxy/sidecar";
import { runCommand, variable } from "./wiring/run";

function ownPorts(): ProxyPorts {
    const api = new InClusterApi(variable("QUORATE_NAMESPACE"));
    return { api, clock: systemClock, disk: localDisk, network: podNetwork, log: logToConsole };
}

runCommand(ownPorts, {
    [proxyCommand]: {
        run: (ports, members) =>
            startProxySidecar(ports, variable("QUORATE_POD"), members, haproxyAt(proxyPaths.socket)),
        endless: true,
    },
});
