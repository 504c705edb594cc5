import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { allTrusted } from "../certificates/credentials";
import type { Preparation } from "../cluster/engine";
import { type EtcdDescription, paths } from "../description";
import { replaceFile } from "../files";
import { type Bootstrap, memberList, renderConfig, writeConfig } from "./config";
import { spreadBootstrap } from "./spread";

/** etcd reads its authorities only at start, so the sidecar compares this copy with the current ones. */
export const startingTrustFile = join(paths.run, "starting-authorities.pem");

async function bootstrapFor(preparation: Preparation<EtcdDescription>): Promise<Bootstrap> {
    const { site, description, record, peers, leader, start } = preparation;
    if (start === "resume" || start === "recover") {
        // With only itself listed, an etcd that found no data after all would stop, and not found a cluster.
        return { state: "existing", members: memberList(site, description, [site.pod]), force: start === "recover" };
    }
    if (description.spread) return spreadBootstrap(site, description, description.spread, start === "found");
    if (start === "found") {
        const members = memberList(site, description, Object.keys(record.founders));
        return { state: "new", members, token: `${record.id} ${record.foundedAt}` };
    }
    if (!leader) throw new Error("no member leads the cluster");
    return { state: "existing", members: await peers.ask(leader, "admit", { member: site.pod }) };
}

export async function prepareEtcd(preparation: Preparation<EtcdDescription>): Promise<void> {
    const { site, description, volume } = preparation;
    const bootstrap = await bootstrapFor(preparation);
    mkdirSync(volume.data, { recursive: true, mode: 0o700 });
    writeConfig(renderConfig(site, description, volume.data, bootstrap));
    replaceFile(startingTrustFile, allTrusted());
}
