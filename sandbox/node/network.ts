import { state } from "../paths";
import { requireProgram } from "../support/run";
import { requireNode } from "./process";

const WITH_RESOLVER = 'mount --bind "$0" /etc/resolv.conf && exec "$@"';

/**
 * Wraps a host command so that it runs in the node's network, where pod and Service addresses and names such as
 * `web.default.svc` work. It still sees the host's files. The host's loopback, and so KUBECONFIG, is out of its reach.
 * With `beside`, the PID of a process in a pod, it runs in that pod's network.
 */
export function inNodeNetwork(command: readonly string[], beside = requireNode().pid): string[] {
    return [
        ...[requireProgram("nsenter"), `--net=/proc/${beside}/ns/net`],
        ...[requireProgram("unshare"), "--mount", "/bin/sh", "-c", WITH_RESOLVER, state.resolvConf],
        ...command,
    ];
}

/** A path of the node's own mounts, as the host can reach it. */
export const onNode = (path: string): string => `/proc/${requireNode().pid}/root${path}`;
