// What the members need to know of the proxies.
import type { ProxySpec } from "../../../agent/contract/mysql-proxy";
import { memberNames } from "../../../agent/contract/names";
import { isOn } from "../../model/layout";
import { shortName } from "../../pods/job";

export const proxyName = (cluster: string): string => shortName(cluster, "proxy");

export const proxyCount = ({ replicas = 2 }: { replicas?: number }): number => replicas;

export function proxySpec(
    cluster: string,
    proxy: { enabled?: boolean; replicas?: number } | undefined,
): ProxySpec | undefined {
    return proxy && isOn(proxy) ? { pods: memberNames(proxyName(cluster), 0, proxyCount(proxy)) } : undefined;
}
