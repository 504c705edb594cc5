// All of these exist only inside the node's network namespace. Never dial one from the host's.
export const NODE_NAME = "sandbox";
export const NODE_ADDRESS = "10.250.0.2";
export const API_PORT = 6443;
export const POD_RANGE = "10.244.0.0/24";
export const SERVICE_RANGE = "10.96.0.0/16";
export const CLUSTER_DOMAIN = "cluster.local";

/** DNS answers for this too, with no cache. */
export const OTHER_DOMAIN = "other.test";

/** The part of a pod's spec with which it knows only the other domain. */
export function inOtherDomain(namespace: string): object {
    const searches = [`${namespace}.svc.${OTHER_DOMAIN}`, `svc.${OTHER_DOMAIN}`, OTHER_DOMAIN];
    const options = [{ name: "ndots", value: "5" }];
    return { dnsPolicy: "None", dnsConfig: { nameservers: [NODE_ADDRESS], searches, options } };
}
