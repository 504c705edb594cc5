import { posix } from "node:path";
import { standardKeys } from "../features/tls/secrets";
import type { VitessLockserver } from "./args";

export function vitessFlags(
    { implementation, address, rootPath }: VitessLockserver,
    tlsPath: string | undefined,
): Record<string, string> {
    const flags = {
        "topo-implementation": implementation,
        "topo-global-server-address": address,
        "topo-global-root": rootPath,
    };
    if (tlsPath === undefined) return flags;
    return {
        ...flags,
        "topo-etcd-tls-cert": posix.join(tlsPath, standardKeys.certificate),
        "topo-etcd-tls-key": posix.join(tlsPath, standardKeys.key),
        "topo-etcd-tls-ca": posix.join(tlsPath, standardKeys.authorities),
    };
}
