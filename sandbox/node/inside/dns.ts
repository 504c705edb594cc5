import { writeFileSync } from "node:fs";
import { state } from "../../paths";
import { CLUSTER_DOMAIN, OTHER_DOMAIN } from "../addresses";
import { configFile } from "./config-file";
import { CONTEXT_NAME, NODE_KUBECONFIG } from "./credentials";
import { Daemon } from "./daemon";
import { CONTROL_PLANE_ADDRESS } from "./networks";

export const DNS_READY_URL = "http://127.0.0.1:8181/ready";

/** Answers in the usual domain are cached for 30 s, as in many real clusters. Outside names must not exist, or search paths would break. */
export function dnsServer(): Daemon {
    const zones = `${CLUSTER_DOMAIN} ${OTHER_DOMAIN} in-addr.arpa ip6.arpa`;
    const corefile = `${zones} {
    errors
    ready 127.0.0.1:8181
    kubernetes ${zones} {
        kubeconfig "${NODE_KUBECONFIG}" ${CONTEXT_NAME}
        pods insecure
        ttl 30
    }
    cache 30 ${CLUSTER_DOMAIN}
    loadbalance
}
. {
    template ANY ANY {
        rcode NXDOMAIN
    }
}
`;
    const conf = configFile("Corefile", corefile);
    writeFileSync(
        state.resolvConf,
        `nameserver ${CONTROL_PLANE_ADDRESS}\nsearch svc.${CLUSTER_DOMAIN} ${CLUSTER_DOMAIN}\noptions ndots:5\n`,
    );
    return new Daemon("coredns", { conf });
}
