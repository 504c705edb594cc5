import { hostAndPort } from "../addresses";
import { NODE_KUBECONFIG } from "./credentials";
import { Daemon } from "./daemon";
import { forEachNetwork } from "./networks";

const HEALTH_PORT = 10256;

export const proxyHealthUrl = (address: string): string => `http://${hostAndPort(address, HEALTH_PORT)}/livez`;

/** `address` is the node's own. */
export function serviceProxy(address: string): Daemon {
    return new Daemon("kube-proxy", {
        kubeconfig: NODE_KUBECONFIG,
        "proxy-mode": "iptables",
        "cluster-cidr": forEachNetwork(({ pods }) => pods),
        "bind-address": address,
        "healthz-bind-address": hostAndPort(address, HEALTH_PORT),
        // Zero leaves the machine's conntrack settings as they are.
        "conntrack-max-per-core": 0,
        "conntrack-tcp-timeout-established": 0,
        "conntrack-tcp-timeout-close-wait": 0,
    });
}
