import { type EngineName, quantityOf } from "../../agent/description";
import { backupRule, checkStores, restoreRule } from "../backup/rules";
import { monitoringRule } from "../monitoring/rules";
import { networkPolicyRule } from "../network-policy/rules";
import { addressRange, domainName } from "../validation/addresses";
import * as kubernetes from "../validation/kubernetes";
import type { Problems } from "../validation/problems";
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
    set,
    text,
} from "../validation/rules";
import type {
    ClusterArgs,
    ResourcesArgs,
    SchedulingArgs,
    ServiceArgs,
    StorageArgs,
    TlsArgs,
    TriggersArgs,
} from "./args";
import { registryRule } from "./registry";
import { checkTls } from "./tls-rules";

/** The patch release that each supported minor version stands for. */
export type Releases = Record<string, string>;

export interface ClusterLimits {
    engine: EngineName;
    /** What the longest derived name leaves. */
    maxNameLength: number;
    maxReplicas: number;
    version: Rule;
}

export const minorOf = (version: string): string => version.split(".", 2).join(".");

/** Takes "3.7", "v3.7.5" and the YAML number 3.7. `accepts` judges a minor version that has no pinned release. */
export function versionRule(releases: Releases, accepts: (minor: string) => boolean = () => false): Rule {
    return (value, path, problems) => {
        const [, version = "", patch] = /^\s*v?(\d+\.\d+(\.\d+)?)\s*$/i.exec(String(value)) ?? [];
        if (minorOf(version) in releases || (patch && accepts(minorOf(version)))) return version;
        return problems.add(
            path,
            value,
            `Use ${Object.keys(releases).join(" or ")}, or a full release such as ${Object.values(releases)[0]}.`,
        );
    };
}

function replicasRule(most: number): Rule {
    const fix = `Give an odd number from 1 to ${most}: an even one survives no more failures than the odd one below it.`;
    const whole = integer(1, most, fix);
    return (value, path, problems) => {
        const count = whole(value, path, problems) as number | undefined;
        return count === undefined || count % 2 === 1 ? count : problems.add(path, value, fix);
    };
}

/** Any other resource has a prefix with a slash. */
const resourceName: Rule = (value, path, problems) =>
    /\/|^hugepages-/.test(String(value)) ? value : oneOf(["cpu", "memory", "ephemeral-storage"])(value, path, problems);

const quantities = input(map(resourceName, () => input(kubernetes.quantity)));
export const secretNamespacesRule = set(kubernetes.namespaceName, 100);

export const serviceRule = object<ServiceArgs>({
    type: input(oneOf(["ClusterIP", "NodePort", "LoadBalancer"])),
    annotations: kubernetes.annotations,
    loadBalancerSourceRanges: input(set(input(addressRange), 200)),
});

export function checkService(
    path: string,
    { type = "ClusterIP", loadBalancerSourceRanges }: ServiceArgs = {},
    problems: Problems,
): void {
    if (
        loadBalancerSourceRanges &&
        (known(type) ?? "LoadBalancer") !== "LoadBalancer" &&
        !problems.concerns(`${path}.type`)
    )
        problems.add(
            `${path}.loadBalancerSourceRanges`,
            loadBalancerSourceRanges,
            `Set ${path}.type to LoadBalancer, or remove it.`,
        );
}

export const triggerFields: Fields<TriggersArgs> = {
    restart: input(text),
    retry: input(text),
    rotateCa: input(text),
    retireCa: input(text),
    recover: input(text),
};

export function clusterFields({ engine, maxNameLength, maxReplicas, version }: ClusterLimits): Fields<ClusterArgs> {
    return {
        name: kubernetes.serviceName(maxNameLength),
        namespace: input(kubernetes.namespaceName),
        replicas: input(replicasRule(maxReplicas)),
        version: input(version),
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

/** The arguments as given, with the Pulumi name standing in for a missing `name` so that it is checked too. */
export function withName(name: string, args: unknown): unknown {
    const given = args ?? {};
    return typeof given === "object" && !Array.isArray(given)
        ? { ...given, name: (given as ClusterArgs).name || name }
        : given;
}
