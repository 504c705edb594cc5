import { isIP } from "node:net";
import { refusePasswordsAlone } from "../etcd-cluster/auth-rules";
import { checkEtcd, etcdFields, maxClusterNameLength } from "../etcd-cluster/rules";
import * as kubernetes from "../lib/validation/kubernetes";
import type { Parser } from "../lib/validation/parse";
import type { Problems } from "../lib/validation/problems";
import {
    boolean,
    childPath,
    input,
    integer,
    known,
    list,
    object,
    passedThrough,
    type Rule,
} from "../lib/validation/rules";
import type { EtcdLockserverArgs, ServiceOverridesArgs } from "./args";

export const labelKeys = {
    lockserver: "etcd.planetscale.com/lockserver",
    index: "etcd.planetscale.com/index",
    component: "planetscale.com/component",
    cluster: "planetscale.com/cluster",
} as const;

const clusterIP: Rule = (value, path, problems) =>
    value === "None" || isIP(String(value)) ? value : problems.add(path, value, 'Give an IP address, or "None".');

const peerUrl: Rule = (value, path, problems) => {
    const [, origin] =
        /^(https?:\/\/(?:[a-z0-9.-]+|\[[0-9a-f:]+\]):\d{1,5})\/?$/.exec(String(value).toLowerCase()) ?? [];
    return origin && URL.canParse(origin)
        ? origin
        : problems.add(path, value, "Give a URL with a port and no path, such as https://etcd-1.example.com:2380.");
};

const overrides = object<ServiceOverridesArgs>({ annotations: kubernetes.annotations, clusterIP: input(clusterIP) });
const objects = input(list(passedThrough));

function checkSpread(args: EtcdLockserverArgs, problems: Problems): void {
    const { localMemberIndex, advertisePeerURLs } = args;
    if (localMemberIndex === undefined) {
        if (advertisePeerURLs)
            problems.add(
                "advertisePeerURLs",
                advertisePeerURLs,
                "It is for a spread lockserver, so set localMemberIndex too.",
            );
        const address = known(args.peerService?.clusterIP);
        if (address && address !== "None") {
            problems.add("peerService.clusterIP", address, "Members' host names need a headless Service. Remove it.");
        }
        return;
    }
    if (!advertisePeerURLs)
        problems.add("advertisePeerURLs", undefined, "With localMemberIndex, give the three members' peer URLs.");
    const urls = known(advertisePeerURLs);
    if (urls && (urls.length !== 3 || new Set(urls).size !== 3))
        problems.add("advertisePeerURLs", urls, "Give three different URLs.");
    const schemes = new Set(urls?.flatMap((url) => known(url)?.split(":")[0] ?? []));
    if (schemes.size > 1) problems.add("advertisePeerURLs", urls, "Use https for all three, or http for all three.");
    if (schemes.has("https") && args.tls?.caSecretName === undefined) {
        problems.add(
            "tls.caSecretName",
            undefined,
            "Spread members must share a CA: name a Secret that holds the same one in each cluster, or use http:// peer URLs.",
        );
    }
    const replicas = known(args.replicas);
    if (replicas !== undefined && replicas !== 3)
        problems.add("replicas", replicas, "A spread lockserver always has three members. Remove it.");
    if (args.restore)
        problems.add(
            "restore",
            args.restore,
            "A spread lockserver starts from its fixed member list, and cannot be restored. Remove it.",
        );
    if (args.hibernate) {
        const fix = "One stack cannot stop the members of a spread lockserver in a safe order. Remove it.";
        problems.add("hibernate", true, fix);
    }
    if (args.takeOver) {
        const fix = "One stack cannot steer the members of a spread lockserver into another cluster. Remove it.";
        problems.add("takeOver", args.takeOver, fix);
    }
    if (args.replaceLostMembersAfterSeconds !== undefined) {
        problems.add(
            "replaceLostMembersAfterSeconds",
            args.replaceLostMembersAfterSeconds,
            "A spread lockserver's leader cannot delete a claim in another Kubernetes cluster. Remove it.",
        );
    }
    for (const [name, { generatePassword }] of Object.entries(args.auth?.users ?? {})) {
        if (!generatePassword) continue;
        problems.add(
            `${childPath("auth.users", name)}.generatePassword`,
            true,
            "Each stack of a spread lockserver would generate another. Give the same password in each.",
        );
    }
    if (args.triggers?.recover) {
        problems.add(
            "triggers.recover",
            args.triggers.recover,
            "One stack cannot see the other members, so it cannot recover a spread lockserver. Remove it.",
        );
    }
}

function checkLockserver(args: EtcdLockserverArgs, problems: Problems): void {
    refusePasswordsAlone(args, false, "Vitess logs in only by certificate", problems);
    checkEtcd(args, false, [labelKeys.lockserver, labelKeys.index, labelKeys.component], problems);
    checkSpread(args, problems);
    if (args.zone !== undefined && known(args.scheduling?.spreadOverZones))
        problems.add("scheduling.spreadOverZones", true, "zone keeps the members in one. Keep one of the two.");
    if (known(args.clientService?.clusterIP) === "None" && (known(args.service?.type) ?? "ClusterIP") !== "ClusterIP")
        problems.add(
            "service.type",
            args.service?.type,
            'clientService.clusterIP is "None", so the Service cannot be exposed. Remove it.',
        );
    const label = known(args.labels)?.[labelKeys.cluster];
    if (label !== undefined && label !== args.vitessCluster) {
        problems.add(`labels["${labelKeys.cluster}"]`, label, "Set vitessCluster to that name, and remove the label.");
    }
    for (const [service, create] of [
        ["service", "createClientService"],
        ["clientService", "createClientService"],
        ["peerService", "createPeerService"],
    ] as const) {
        if (args[service] && args[create] === false)
            problems.add(service, args[service], `${create} is false, so remove one of the two.`);
    }
    for (const [index, variable] of (known(args.extraEnv) ?? []).entries()) {
        const name = known((variable as { name?: string }).name);
        if (!name?.startsWith("ETCD_")) continue;
        const flag = name.slice("ETCD_".length).toLowerCase().replaceAll("_", "-");
        problems.add(
            `extraEnv[${index}].name`,
            name,
            `etcd would ignore it beside its configuration file. Set extraFlags.${flag} instead.`,
        );
    }
}

export const parser: Parser<EtcdLockserverArgs> = {
    kind: "EtcdLockserver",
    rule: object<EtcdLockserverArgs>({
        ...etcdFields(maxClusterNameLength),
        vitessCluster: kubernetes.labelValue,
        tlsMountPath: input(kubernetes.mountPath),
        clientService: overrides,
        peerService: overrides,
        createClientService: boolean,
        createPeerService: boolean,
        createPDB: boolean,
        zone: input(kubernetes.labelValue),
        extraEnv: objects,
        extraVolumes: objects,
        extraVolumeMounts: objects,
        initContainers: objects,
        sidecarContainers: objects,
        localMemberIndex: integer(1, 3),
        advertisePeerURLs: input(list(input(peerUrl))),
    }),
    across: checkLockserver,
};

/** Upstream takes the VitessCluster's name from a label, so a program that gives the label means the argument. */
export function withClusterFromLabel(args: unknown): unknown {
    const { vitessCluster, labels } = (args ?? {}) as EtcdLockserverArgs;
    const label = known(known(labels)?.[labelKeys.cluster]);
    return label !== undefined && !vitessCluster ? { ...(args as object), vitessCluster: label } : args;
}
