// Faults of one of MySQL's two proxies. Each opens its round, so that no other takes the second proxy too.
import {
    containerPids,
    cutNetwork,
    findPod,
    freezePod,
    type Pod,
    restoreNetwork,
    suspendContainer,
    thawPod,
} from "../../../sandbox/faults";
import { kill, seenFrom, sidecarOf, silences } from "./effects";
import { type Fault, holdSeconds, podOf, type Strike } from "./fault";
import { deletes } from "./pods";

const onProxy = (name: string, lasts: boolean, land: (proxy: Pod, strike: Strike) => Promise<unknown>): Fault => ({
    name,
    weight: 2,
    harms: "margin",
    opensRound: true,
    holdSeconds: lasts ? holdSeconds : undefined,
    async land(strike) {
        const { scenario, cluster } = strike.subject;
        return land(await findPod(scenario.namespace, `${cluster.cluster}-proxy-${Number(strike.variant)}`), strike);
    },
});

export const proxyFaults: Fault[] = [
    onProxy("kill-proxy", false, (proxy) => kill(containerPids(proxy, "haproxy"))),
    onProxy("kill-proxy-sidecar", false, (proxy) => kill(containerPids(proxy, "agent"))),
    onProxy("delete-proxy", false, ({ name }, { subject: { scenario } }) =>
        deletes(scenario.kubectl, "pods", [name], () => scenario.kubectl.run(["delete", "pod", name, "--wait=false"])),
    ),
    onProxy("freeze-proxy", true, (proxy, { onLift }) =>
        silences(sidecarOf(proxy), () => {
            onLift(() => thawPod(proxy));
            return freezePod(proxy);
        }),
    ),
    onProxy("freeze-proxy-sidecar", true, (proxy, { onLift }) =>
        silences(sidecarOf(proxy), () => onLift(suspendContainer(proxy, "agent"))),
    ),
    onProxy("cut-proxy-from-members", true, async (proxy, strike) => {
        const from = await Promise.all(strike.members.map((member) => podOf(strike, member)));
        await silences(seenFrom(proxy, "haproxy", sidecarOf(from[0])), () => {
            strike.onLift(() => restoreNetwork(proxy));
            return cutNetwork(proxy, { from });
        });
    }),
];
