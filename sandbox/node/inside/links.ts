// The nodes share a bridge, as machines share a switch, and each has a route to the pods of each other.
// There is no default route and no link to the host, so no packet can leave.
import { existsSync } from "node:fs";
import { run } from "../../support/run";
import { type Network, WORKERS } from "../addresses";
import { networks } from "./networks";

const SWITCH = "switch";

function ip(commands: readonly string[], worker?: string): Promise<string> {
    const namespace = worker === undefined ? [] : ["-netns", worker];
    return run(["ip", ...namespace, "-batch", "-"], { input: `${commands.join("\n")}\n` });
}

function addressing(device: string, worker?: string): string[] {
    const commandsFor = (network: Network): string[] => [
        `address add ${worker ? network.addressOf(worker) : network.controlPlane}/${network.prefixLength} dev ${device}`,
        // A packet needs some route before kube-proxy's rules can redirect it.
        `route add ${network.services} dev ${device}`,
        ...WORKERS.filter((other) => other !== worker).map(
            (other) => `route add ${network.podsOf(other)} via ${network.addressOf(other)}`,
        ),
    ];
    return ["link set lo up", `link set ${device} up`, ...networks.flatMap(commandsFor)];
}

async function setSysctls(settings: Readonly<Record<string, number>>, worker?: string): Promise<void> {
    // No two addresses are alike, and duplicate address detection would hold each back for a second.
    const withIpv6 = networks.some(({ version }) => version === 6) && { "ipv6/conf/default/accept_dad": 0 };
    const script = Object.entries({ ...settings, ...withIpv6 }).map(
        ([name, to]) => `echo ${to} >/proc/sys/net/${name}`,
    );
    await run([...(worker ? ["nsenter", `--net=/run/netns/${worker}`] : []), "sh", "-ec", script.join("\n")]);
}

export async function createSwitch(): Promise<void> {
    // Traffic between workers must not meet the rules of the control plane's kube-proxy.
    await setSysctls({ "bridge/bridge-nf-call-iptables": 0, "bridge/bridge-nf-call-ip6tables": 0 });
    // A bridge with no address of its own takes a port's, which would change when that worker is powered off.
    await ip([`link add ${SWITCH} address 02:00:00:00:00:01 type bridge mcast_snooping 0`, ...addressing(SWITCH)]);
}

/** Makes the worker's network namespace, which is named after it. */
export async function plugIn(worker: string): Promise<void> {
    await ip([`netns add ${worker}`]);
    const forwarding = networks.map(({ version }) => [`ipv${version}/conf/all/forwarding`, 1] as const);
    const bridging = { "bridge/bridge-nf-call-iptables": 1, "bridge/bridge-nf-call-ip6tables": 1 };
    await setSysctls({ ...bridging, ...Object.fromEntries(forwarding) }, worker);
    // The same hardware address after each start, as a machine has.
    const peer = `eth0 address 02:00:00:00:01:0${WORKERS.indexOf(worker)} netns ${worker}`;
    await ip([`link add ${worker} type veth peer name ${peer}`, `link set ${worker} master ${SWITCH} up`]);
    await ip(addressing("eth0", worker), worker);
}

export async function unplug(worker: string): Promise<void> {
    if (existsSync(`/run/netns/${worker}`)) await ip([`link delete ${worker}`, `netns delete ${worker}`]);
}
