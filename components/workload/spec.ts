import { restoreSpecs } from "../features/backup/specs";
import type { UnstampedSpec } from "../model/engine";
import type { ClusterLayout } from "../model/layout";
import { defaultDomain, type Settings } from "../model/settings";
import { minorOf } from "../model/versions";

/** The part of the agent's spec that every engine fills in alike. */
export function commonSpec(layout: ClusterLayout, settings: Settings): Omit<UnstampedSpec, "engine" | "certificates"> {
    const { size, bytes, className } = settings.storage;
    const { recover, rotateCa, retireCa } = settings.triggers ?? {};
    return {
        format: 1,
        firstOrdinal: layout.firstOrdinal,
        replicas: settings.replicas,
        maxReplicas: layout.engine.maxReplicas,
        headlessService: layout.headlessService,
        clusterDomain: settings.clusterDomain ?? defaultDomain,
        version: minorOf(settings.version),
        storage: { size, bytes, className },
        triggers: { recover, rotateCa, retireCa },
        replaceLostMembersAfterSeconds: settings.replaceLostMembersAfterSeconds,
        hibernate: layout.hibernates,
        ...restoreSpecs(layout, settings),
    };
}
