import { state } from "../paths";
import { requireProgram } from "../support/run";
import { type Network, NETWORKS, OTHER_DOMAIN } from "./addresses";
import { onControlPlane } from "./folders";
import { requireSandbox } from "./process";

const WITH_RESOLVER = 'mount --bind "$0" /etc/resolv.conf && exec "$@"';

export const sandboxNetworks = (): readonly [Network, ...Network[]] => NETWORKS[requireSandbox().ipFamily];

/** Where the API server and DNS listen, and where `inNodeNetwork` runs its commands. */
export const controlPlaneAddress = (): string => sandboxNetworks()[0].controlPlane;

function inNetwork(namespace: string, command: readonly string[]): string[] {
    return [
        ...[requireProgram("nsenter"), `--net=${namespace}`],
        ...[requireProgram("unshare"), "--mount", "/bin/sh", "-c", WITH_RESOLVER, state.resolvConf],
        ...command,
    ];
}

/**
 * Wraps a host command so that it runs in the control plane's network, which no worker's loss takes away. There, pod
 * and Service addresses and names such as `web.default.svc` work. It still sees the host's files. The host's loopback,
 * and so KUBECONFIG, is out of its reach. With `beside`, the PID of a process in a pod, it runs in that pod's network.
 */
export function inNodeNetwork(command: readonly string[], beside = requireSandbox().pid): string[] {
    return inNetwork(`/proc/${beside}/ns/net`, command);
}

export const networkNamespaceOf = (worker: string): string => onControlPlane(`/run/netns/${worker}`);

export function inWorkerNetwork(worker: string, command: readonly string[]): string[] {
    return inNetwork(networkNamespaceOf(worker), command);
}

/** The part of a pod's spec with which it knows only the other domain. */
export function inOtherDomain(namespace: string): object {
    const searches = [`${namespace}.svc.${OTHER_DOMAIN}`, `svc.${OTHER_DOMAIN}`, OTHER_DOMAIN];
    const options = [{ name: "ndots", value: "5" }];
    return { dnsPolicy: "None", dnsConfig: { nameservers: [controlPlaneAddress()], searches, options } };
}
