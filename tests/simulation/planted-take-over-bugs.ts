// Mistakes put into the agent's take-over, to show that the simulation would find them.
import { decision, exportsOf, type PlantedBug } from "./planted-bugs";
import {
    allRestartInSecondStep,
    destroyBesideOld,
    faultInSecondStep,
    restartWithOldDown,
    takeOverAmongFaults,
} from "./take-over-histories";

const folder = "engines/etcd/take-over";
const decideTakeOver = decision(`${folder}/decide-rollout`, "decideTakeOver");
const decideInTakeOver = decision(`${folder}/decide-member`, "decideInTakeOver");
const decideLeave = decision(`${folder}/decide-leave`, "decideLeave");

const leaderIn = (seen: any) => seen.members.find(({ report }: any) => report?.leader && report.serving);
const phaseIn = (seen: any) => seen.record?.takeOver?.phase;

const bugs: Omit<PlantedBug, "engine">[] = [
    {
        mistake: "joins an old cluster that cannot dial it",
        breaks: "members join only an old cluster that reaches them",
        histories: takeOverAmongFaults,
        seed: 4,
        replaces: [[exportsOf(`${folder}/decide-checks`), "unreachedBy", () => () => []]],
    },
    {
        mistake: "leaves it to etcd to say when a learner has caught up",
        breaks: "quorum never depends on a member that has not caught up",
        histories: destroyBesideOld,
        seed: 2,
        replaces: [
            decideInTakeOver((seen, decide) =>
                seen.server?.learner ? { do: "ask-for-promotion", id: seen.server.id } : decide(seen),
            ),
        ],
    },
    {
        mistake: "removes the old members while a new one is down",
        breaks: "quorum never depends on a member that has not caught up",
        histories: faultInSecondStep,
        seed: 9,
        replaces: [
            decideTakeOver((seen, decide) => {
                const leader = leaderIn(seen);
                const [old] = leader?.report.takeOver.oldMembers ?? [];
                if (phaseIn(seen) !== "removing" || !old) return decide(seen);
                return { do: "remove-from-list", member: old.name, through: leader.name };
            }),
        ],
    },
    {
        mistake: "changes the old cluster's users in the first step",
        breaks: "the old cluster stays as it was until the second step",
        histories: destroyBesideOld,
        seed: 1,
        replaces: [
            decideTakeOver((seen, decide) => {
                const step = decide(seen);
                return step.do === "finish" && !seen.provisioned
                    ? { do: "provision", through: leaderIn(seen).name }
                    : step;
            }),
        ],
    },
    {
        mistake: "counts only its own members before a restart",
        breaks: "a member is stopped only while the rest hold a quorum",
        histories: restartWithOldDown,
        seed: 1,
        replaces: [
            decideTakeOver((seen, decide) => {
                const members = seen.members.map(({ report, ...member }: any) => ({
                    ...member,
                    report: report && { ...report, takeOver: { ...report.takeOver, oldMembers: [] } },
                }));
                return decide({ ...seen, members });
            }),
        ],
    },
    {
        mistake: "moves the peers to its own CA in one round of restarts",
        breaks: "peers understand each other in every phase",
        histories: faultInSecondStep,
        seed: 5,
        replaces: [
            decideTakeOver((seen, decide) => {
                const step = decide(seen);
                return step.phase === "trusting-own-ca" ? { ...step, phase: "complete" } : step;
            }),
        ],
    },
    {
        mistake: "lets every member listen with TLS at its next start",
        breaks: "peers understand each other in every phase",
        histories: allRestartInSecondStep,
        seed: 3,
        replaces: [
            decideTakeOver((seen, decide) => {
                const step = decide(seen);
                if (step.change?.takeOver) step.change.takeOver.movedToHttps = Object.keys(seen.record.memberships);
                return step;
            }),
        ],
    },
    {
        mistake: "stops in a destroy without leaving the old cluster",
        breaks: "voters leave the old cluster before they stop",
        histories: destroyBesideOld,
        seed: 2,
        replaces: [[exportsOf(`${folder}/destroy`), "leaveIfDestroyed", () => async () => {}]],
    },
    {
        mistake: "leaves its last member on the old cluster's member list",
        breaks: "voters leave the old cluster before they stop",
        histories: destroyBesideOld,
        seed: 2,
        replaces: [
            decideLeave((listed, decide) =>
                listed.filter(({ old }: any) => !old).length > 1 ? decide(listed) : { do: "finish" },
            ),
        ],
    },
];

export const takeOverBugs = bugs.map((bug): PlantedBug => ({ ...bug, engine: "etcd" }));
