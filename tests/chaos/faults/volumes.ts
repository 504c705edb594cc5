import { statSync } from "node:fs";
import { join } from "node:path";
import { claimDirectory, containerPids, emptyVolume } from "../../../sandbox/faults";
import { onControlPlane } from "../../../sandbox/node/folders";
import { ends } from "./effects";
import { type Fault, podOf, type Strike } from "./fault";
import { deletes } from "./pods";

const claimOf = ({ victim }: Strike) => `data-${victim}`;

/** The victim's volume of the class `sized`, whether or not its server runs. */
const folderOf = async (strike: Strike) =>
    onControlPlane(await claimDirectory(strike.subject.scenario.namespace, claimOf(strike)));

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
];
