import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { containerPids, freezePod, thawPod } from "../../../sandbox/faults";
import { kill, sidecarOf, silences } from "./effects";
import { briefly, type Fault, holdSeconds, podOf, type Strike } from "./fault";

/** Fails unless each object was there before `inject`, and is then gone or going. */
export async function deletes(kubectl: Kubectl, kind: string, names: string[], inject: () => Promise<unknown>) {
    const liveUids = async () =>
        (await kubectl.list<any>(kind))
            .filter(({ metadata }) => names.includes(metadata.name) && !metadata.deletionTimestamp)
            .map(({ metadata }) => metadata.uid);
    const before = await liveUids();
    if (before.length < names.length) throw new Error(`only ${before.length} of the ${kind} ${names} are there`);
    await inject();
    if ((await liveUids()).some((uid) => before.includes(uid))) throw new Error(`the ${kind} ${names} are still there`);
}

const deletePods = ({ subject: { scenario } }: Strike, names: string[], ...flags: string[]) =>
    deletes(scenario.kubectl, "pods", names, () =>
        scenario.kubectl.run(["delete", "pod", ...names, "--wait=false", ...flags]),
    );

const freeze: Fault = {
    name: "freeze-pod",
    weight: 3,
    harms: "victim",
    holdSeconds,
    async land(strike) {
        const pod = await podOf(strike);
        await silences(sidecarOf(pod), () => {
            strike.onLift(() => thawPod(pod));
            return freezePod(pod);
        });
    },
};

export const podFaults: Fault[] = [
    {
        name: "kill-server",
        weight: 5,
        harms: "victim",
        land: async (strike) => kill(containerPids(await podOf(strike), strike.subject.engine)),
    },
    {
        name: "kill-sidecar",
        weight: 4,
        harms: "victim",
        land: async (strike) => kill(containerPids(await podOf(strike), "agent")),
    },
    {
        name: "kill-all-servers",
        weight: 1,
        harms: "all",
        async land(strike) {
            // All are found first, so that an attempt that misses has hit none.
            const pods = await Promise.all(strike.members.map((member) => podOf(strike, member)));
            await kill(pods.flatMap((pod) => containerPids(pod, strike.subject.engine)));
        },
    },
    { name: "delete-pod", weight: 3, harms: "victim", land: (strike) => deletePods(strike, [strike.victim]) },
    {
        name: "delete-pod-now",
        weight: 2,
        harms: "victim",
        land: (strike) => deletePods(strike, [strike.victim], "--now"),
    },
    { name: "delete-all-pods", weight: 1, harms: "all", land: (strike) => deletePods(strike, strike.members) },
    freeze,
    briefly(freeze, 3),
];
