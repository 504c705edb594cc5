import type { Tally } from "../../sandbox/load/loop";
import { Writer } from "../../sandbox/load/writer";
import { startBystander } from "../bystander";
import type { Figure } from "../figures";
import type { Measure } from "../rig";
import { benchMysql } from "./mysql-failover";

/** The writer takes a new connection for each write, and so shows each one that is refused. */
export const proxySwitchover: Measure = async (rig) => {
    const switchovers = (enabled: boolean): Promise<Tally[]> =>
        rig.apart(async (kubectl, project) => {
            const args = { namespace: kubectl.namespace, ...benchMysql, proxy: { enabled } };
            const prefer = (preferredPrimary: number): Promise<string> =>
                project.component("MysqlCluster", "shop", { ...args, preferredPrimary }).up();
            await prefer(0);
            const binding = await kubectl.secret("shop-mysql-user-app");
            const manner = { redial: true, beside: await startBystander(kubectl) };
            return rig.repeat((run) => rig.whileWriting(Writer.mysql(binding, manner), () => prefer((run + 1) % 3)));
        });
    const [through, direct] = [await switchovers(true), await switchovers(false)];
    const figure = (what: string, unit: string, read: (tally: Tally) => number, most: number): Figure => ({
        name: `MySQL switchover through the proxy: ${what}`,
        unit,
        quorate: through.map(read),
        baseline: { name: "direct", values: direct.map(read) },
        target: { most },
    });
    return [
        figure("write gap", "s", ({ longestGapMs }) => longestGapMs / 1000, 0.3),
        figure("failed connections", "", ({ errors }) => errors.length, 0),
    ];
};
