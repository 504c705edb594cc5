import { type IpFamily, type Network, NETWORKS } from "../addresses";

/** The networks that the sandbox was started with. */
export const networks: readonly [Network, ...Network[]] = NETWORKS[(process.env.IP_FAMILY ?? "ipv4") as IpFamily];

export const CONTROL_PLANE_ADDRESS = networks[0].controlPlane;

/** A value for each network, as Kubernetes' flags take them. */
export const forEachNetwork = (value: (network: Network) => string): string => networks.map(value).join(",");
