import { type Cluster, memberOf } from "../cluster";
import { Agents } from "../disruptions/agents";
import { leaderIn } from "../disruptions/decide";
import { tell } from "../output";

export async function switchover(cluster: Cluster, flags: { to?: string }): Promise<void> {
    const { engine, spec } = cluster;
    const asked = flags.to === undefined ? undefined : memberOf(cluster, "--to", flags.to);
    const agents = await Agents.connect(cluster);
    const leader = await agents.exclusively(async (seen) =>
        asked && asked === leaderIn(seen)?.member ? asked : agents.moveLeadership(seen, asked),
    );
    console.log(`${leader} is the ${engine.roles.leader}.`);
    if (spec.preferredLeader && spec.preferredLeader !== leader)
        tell(
            `preferredPrimary names ${spec.preferredLeader}, so the next pulumi up that changes this cluster will undo this. To keep it, change or remove preferredPrimary.`,
        );
}
