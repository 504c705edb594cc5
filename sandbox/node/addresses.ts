// All of these exist only inside the node's network namespace. Never dial one from the host's.
export const NODE_NAME = "sandbox";
export const NODE_ADDRESS = "10.250.0.2";
export const API_PORT = 6443;
export const POD_RANGE = "10.244.0.0/24";
export const SERVICE_RANGE = "10.96.0.0/16";
export const CLUSTER_DOMAIN = "cluster.local";

/** DNS answers for this too, so that a pod can be given a cluster domain other than the usual one. */
export const OTHER_DOMAIN = "other.test";
