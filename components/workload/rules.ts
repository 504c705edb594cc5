// Rules for the arguments that all data components share.
import { backupRule, checkStores, restoreRule } from "../features/backup/rules";
import { monitoringRule } from "../features/monitoring/rules";
import { networkPolicyRule } from "../features/network-policy/rules";
import { checkTls } from "../features/tls/rules";
import { domainName } from "../lib/validation/addresses";
import * as kubernetes from "../lib/validation/kubernetes";
import type { Problems } from "../lib/validation/problems";
import {
    boolean,
    childPath,
    type Fields,
    input,
    integer,
    known,
    list,
    object,
    passedThrough,
    type Rule,
    text,
} from "../lib/validation/rules";
import type { ClusterArgs, SchedulingArgs, StorageArgs, TriggersArgs } from "../model/args/cluster";
import type { TlsArgs } from "../model/args/tls";
import type { Engine } from "../model/engine";
import { registryRule } from "../model/registry";
import { agentResourcesRule, resourcesRule } from "../model/resources";
import { versionRule } from "../model/versions";
import { checkService, serviceRule } from "./service-rules";

function replicasRule(most: number): Rule {
    const fix = `Give an odd number from 1 to ${most}: an even one survives no more failures than the odd one below it.`;
    const whole = integer(1, most, fix);
    return (value, path, problems) => {
        const count = whole(value, path, problems) as number | undefined;
        return count === undefined || count % 2 === 1 ? count : problems.add(path, value, fix);
    };
}

const lostSecondsRule = integer(
    60,
    30 * 86_400,
    "Give a whole number of seconds from 60 to 2592000 (30 days), longer than a node takes to reboot. To replace no member, remove it.",
);

export const triggerFields: Fields<TriggersArgs> = {
    restart: input(text),
    retry: input(text),
    rotateCa: input(text),
    retireCa: input(text),
    recover: input(text),
};

/** `maxNameLength` is what the longest name that the component derives from `name` leaves. */
export function clusterFields(engine: Engine, maxNameLength: number): Fields<ClusterArgs> {
    return {
        name: kubernetes.serviceName(maxNameLength),
        namespace: input(kubernetes.namespaceName),
        replicas: input(replicasRule(engine.maxReplicas)),
        version: input(versionRule(engine.versions)),
        image: input(kubernetes.image),
        registry: registryRule,
        storage: object<StorageArgs>({
            size: input(kubernetes.volumeSize),
            className: input(kubernetes.objectName),
            retain: input(boolean),
        }),
        resources: resourcesRule(),
        agentResources: agentResourcesRule,
        platformUserIds: input(boolean),
        scheduling: object<SchedulingArgs>({
            requireSeparateNodes: input(boolean),
            spreadOverZones: input(boolean),
            nodeSelector: kubernetes.labels,
            tolerations: input(list(passedThrough)),
            affinity: passedThrough,
            priorityClassName: input(kubernetes.objectName),
        }),
        replaceLostMembersAfterSeconds: input(lostSecondsRule),
        labels: kubernetes.labels,
        annotations: kubernetes.annotations,
        service: serviceRule,
        clusterDomain: input(domainName),
        monitoring: monitoringRule,
        networkPolicy: networkPolicyRule,
        backup: backupRule(engine),
        restore: restoreRule(engine),
        hibernate: boolean,
        deletionProtection: boolean,
        timeoutSeconds: input(integer(10, 7 * 86_400)),
    };
}

/** `reservedLabels` are those by which the component's objects find each other. */
export function checkCluster(
    args: ClusterArgs & { tls?: TlsArgs; triggers?: TriggersArgs },
    reservedLabels: string[],
    problems: Problems,
): void {
    checkStores(args, problems);
    checkTls(args.tls, args.triggers, problems);
    checkService("service", args.service, problems);
    if (args.replaceLostMembersAfterSeconds !== undefined && known(args.replicas) === 1) {
        const fix = "A single member has no other to be rebuilt from. Set replicas to 3 or more, or remove it.";
        problems.add("replaceLostMembersAfterSeconds", args.replaceLostMembersAfterSeconds, fix);
    }
    if (args.hibernate && args.restore?.into !== undefined)
        problems.add("hibernate", true, "restore.into needs the members running. Remove one of the two.");
    for (const field of ["labels", "annotations"] as const) {
        for (const [key, value] of Object.entries(known(args[field]) ?? {})) {
            if (key.startsWith("quorate/") || (field === "labels" && reservedLabels.includes(key))) {
                problems.add(childPath(field, key), value, "Quorate sets that key itself. Use another.");
            }
        }
    }
}
