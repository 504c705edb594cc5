// Rules for the arguments that all data components share.
import { quantityOf } from "../../agent/contract/quantity";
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
    map,
    object,
    oneOf,
    passedThrough,
    type Rule,
    text,
} from "../lib/validation/rules";
import type { ClusterArgs, ResourcesArgs, SchedulingArgs, StorageArgs, TriggersArgs } from "../model/args/cluster";
import type { TlsArgs } from "../model/args/tls";
import type { Engine } from "../model/engine";
import { registryRule } from "../model/registry";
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

/** An extended resource has a prefix with a slash, as in example.com/gpu. */
const resourceName: Rule = (value, path, problems) =>
    /\/|^hugepages-/.test(String(value)) ? value : oneOf(["cpu", "memory", "ephemeral-storage"])(value, path, problems);

const quantities = input(map(resourceName, () => input(kubernetes.quantity)));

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
        resources: object<ResourcesArgs>({ requests: quantities, limits: quantities }),
        scheduling: object<SchedulingArgs>({
            requireSeparateNodes: input(boolean),
            spreadOverZones: input(boolean),
            nodeSelector: kubernetes.labels,
            tolerations: input(list(passedThrough)),
            affinity: passedThrough,
            priorityClassName: input(kubernetes.objectName),
        }),
        labels: kubernetes.labels,
        annotations: kubernetes.annotations,
        service: serviceRule,
        clusterDomain: input(domainName),
        monitoring: monitoringRule,
        networkPolicy: networkPolicyRule,
        backup: backupRule(engine),
        restore: restoreRule(engine),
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
    const limits = known(args.resources?.limits) ?? {};
    for (const [resource, given] of Object.entries(known(args.resources?.requests) ?? {})) {
        const [request, limit] = [known(given), known(limits[resource])];
        if (request && limit && (quantityOf(request) ?? 0) > (quantityOf(limit) ?? 0)) {
            problems.add(
                childPath("resources.requests", resource),
                request,
                `That is above its limit of ${limit}. Lower it, or raise the limit.`,
            );
        }
    }
    for (const field of ["labels", "annotations"] as const) {
        for (const [key, value] of Object.entries(known(args[field]) ?? {})) {
            if (key.startsWith("quorate/") || (field === "labels" && reservedLabels.includes(key))) {
                problems.add(childPath(field, key), value, "Quorate sets that key itself. Use another.");
            }
        }
    }
}
