import { join } from "node:path";
import type { EtcdSpec } from "../../contract/etcd";
import { paths } from "../../contract/paths";
import { isReversible, joinsThroughOld } from "../../contract/take-over";
import type { Preparation } from "../../core/engine";
import type { Volume } from "../../core/volume";
import { installedAuthorities } from "../../tls/credentials";
import { addLearnerCall } from "./actions";
import { type Bootstrap, defragmentAtStart, initialCluster, renderConfig, writeConfig } from "./config";
import { spreadBootstrap } from "./spread";
import { joinOldCluster } from "./take-over/join";
import { keepingAccess, type OldCluster } from "./take-over/old-cluster";
import { installPeerSetup } from "./take-over/peer-files";
import { peerSetupOf } from "./take-over/peer-setup";

/** etcd reads its trusted CAs only at start, so the sidecar compares this copy with the current ones. */
export const startingTrustFile = join(paths.run, "starting-authorities.pem");

export function holdsData({ disk, data }: Volume): boolean {
    const wal = join(data, "member", "wal");
    return disk.exists(wal) && disk.list(wal).some((name) => name.endsWith(".wal"));
}

async function bootstrapFor(preparation: Preparation<EtcdSpec>, old: OldCluster): Promise<Bootstrap> {
    const { context, spec, record, peers, leader, start } = preparation;
    if (start === "resume" || start === "recover") {
        // With only itself listed, an etcd that found no data after all would stop, and not bootstrap a cluster.
        return {
            state: "existing",
            members: initialCluster(context, spec, [context.pod], record.takeOver),
            force: start === "recover",
        };
    }
    if (spec.spread) return spreadBootstrap(context, spec, spec.spread, start === "bootstrap");
    if (start === "bootstrap") {
        const members = initialCluster(context, spec, Object.keys(record.initialMembers));
        return { state: "new", members, token: `${record.id} ${record.bootstrappedAt}` };
    }
    if (joinsThroughOld(record.takeOver) && (record.takeOver?.phase === "joining" || !leader))
        return { state: "existing", members: await joinOldCluster(preparation, old) };
    if (!leader) throw new Error("no member leads the cluster");
    return { state: "existing", members: await peers.call(leader, addLearnerCall, { member: context.pod }) };
}

async function prepareTakeOver({ context, spec, record }: Preparation<EtcdSpec>): Promise<object | undefined> {
    if (!record.takeOver) return undefined;
    // A member that resumes needs these only later, and must not wait for them.
    if (spec.takeOver && isReversible(record.takeOver))
        await keepingAccess(context)(spec.takeOver).catch(() => undefined);
    return installPeerSetup(context, spec, peerSetupOf(record.takeOver, context.pod));
}

export async function prepareEtcd(preparation: Preparation<EtcdSpec>, old: OldCluster): Promise<void> {
    const { context, spec, record, volume } = preparation;
    const forTakeOver = await prepareTakeOver(preparation);
    const bootstrap = await bootstrapFor(preparation, old);
    context.disk.makeDirectory(volume.data, 0o700);
    const defragment = volume.marker()?.defragment;
    const config = renderConfig(context, spec, volume.data, bootstrap, record.takeOver);
    writeConfig(context.disk, { ...config, ...forTakeOver, ...(defragment && defragmentAtStart) });
    if (defragment) volume.update({ defragment: undefined });
    context.disk.replace(startingTrustFile, installedAuthorities(context.disk));
}
