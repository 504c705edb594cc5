import { statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
    claimDirectory,
    containerPids,
    emptyVolume,
    fillVolume,
    hangWrites,
    resumeWrites,
} from "../../../sandbox/faults";
import { onControlPlane } from "../../../sandbox/node/folders";
import { run } from "../../../sandbox/support/run";
import { ends } from "./effects";
import { type Fault, holdSeconds, podOf, type Strike } from "./fault";
import { deletes } from "./pods";

const claimOf = ({ victim }: Strike) => `data-${victim}`;

/** The victim's volume, as its server sees it. */
async function volumeOf(strike: Strike) {
    const { engine } = strike.subject;
    return `/proc/${containerPids(await podOf(strike), engine)[0]}/root/var/lib/${engine}`;
}

/** The victim's volume of the class `sized`, whether or not its server runs. */
const folderOf = async (strike: Strike) =>
    onControlPlane(await claimDirectory(strike.subject.scenario.namespace, claimOf(strike)));

const fill: Fault = {
    name: "fill-disk",
    weight: 3,
    harms: "victim",
    holdSeconds,
    storage: "sized",
    async land(strike) {
        const folder = await folderOf(strike);
        const isFull = () => {
            const { bavail, bsize } = statfsSync(folder);
            return bavail * bsize < 2 ** 20;
        };
        if (isFull()) throw new Error("the disk is full already");
        strike.onLift(await fillVolume(strike.subject.scenario.namespace, claimOf(strike)));
        if (!isFull()) throw new Error("the disk still has room");
    },
};

// A second lost volume is more than Quorate promises to survive, so the two that lose one open a round.
export const volumeFaults: Fault[] = [
    {
        name: "delete-claim",
        weight: 5,
        harms: "victim",
        opensRound: true,
        land: (strike) =>
            deletes(strike.subject.scenario.kubectl, "persistentvolumeclaims", [claimOf(strike)], () =>
                strike.subject.cluster.loseVolumes(strike.victim),
            ),
    },
    {
        name: "empty-volume",
        weight: 5,
        harms: "victim",
        opensRound: true,
        storage: "sized",
        async land(strike) {
            const { engine, scenario } = strike.subject;
            const data = join(await folderOf(strike), "data");
            const { ino } = statSync(data);
            await ends(containerPids(await podOf(strike), engine), () =>
                emptyVolume(scenario.namespace, strike.victim, claimOf(strike), engine),
            );
            if (statSync(data, { throwIfNoEntry: false })?.ino === ino) throw new Error("the data is still there");
        },
    },
    fill,
    {
        name: "stall-disk",
        weight: 5,
        harms: "victim",
        holdSeconds,
        opensRound: true,
        storage: "network",
        async land(strike) {
            // A change of the marker's time is a write that leaves no file behind.
            const marker = join(await volumeOf(strike), "quorate.json");
            strike.onLift(resumeWrites);
            await hangWrites(strike.subject.scenario.namespace, claimOf(strike));
            const touched = run(["touch", "--no-create", marker]).then(() => true);
            if (await Promise.race([touched, sleep(1500, false)])) throw new Error("the disk still takes writes");
        },
    },
];
