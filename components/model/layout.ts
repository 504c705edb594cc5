import type * as pulumi from "@pulumi/pulumi";
import { memberNames } from "../../agent/contract/names";
import type { ClusterArgs } from "./args/cluster";
import type { StoreArgs } from "./args/stores";
import type { TlsArgs } from "./args/tls";
import type { Engine, LogShipping } from "./engine";
import type { Labels } from "./kubernetes";

/** Which resources a cluster has, and what they are called. None of it is ever unknown in a preview. */
export interface ClusterLayout extends OptionalParts {
    engine: Engine;
    /** The StatefulSet's name, from which the other objects' names are made. */
    name: string;
    /** The name that the cluster's backups are filed under. */
    backupName: string;
    namespace: pulumi.Output<string>;
    firstOrdinal: number;
    headlessService: string;
    /** Selects the members. It is fixed for the cluster's life. */
    selector: Labels;
    secrets: FilledSecret[];
}

/** A Secret that Pulumi creates empty, and the agent fills. */
export interface FilledSecret {
    name: string;
    /** Other namespaces that get a copy. */
    copies: string[];
    /** Set where the parent component has created the Secret in the cluster's own namespace. */
    madeByParent?: boolean;
    /** Whether its certificate comes from `tls.issuer`, if there is one. */
    issuable?: boolean;
}

/** The optional features that are on. */
export interface OptionalParts {
    backups?: { logShipping?: LogShipping };
    /** Those of `backup` and `restore`. Only which of their keys are given is sure to be known. */
    stores: StoreArgs[];
    /** Whether the update's Job may fetch data, which takes any time. */
    restores?: true;
    protect?: true;
    hibernates?: true;
    /** Whether a cert-manager issuer is named. */
    issuer: boolean;
    monitoring: Record<"podMonitor" | "alerts" | "dashboard", boolean>;
    networkPolicy: boolean;
}

/** An optional feature is on once its argument is given, unless that has `enabled: false`. */
export const isOn = (feature: { enabled?: boolean } | undefined): boolean =>
    feature !== undefined && feature.enabled !== false;

export function optionalParts(
    { backup, restore, deletionProtection, hibernate, monitoring, networkPolicy, tls }: ClusterArgs & { tls?: TlsArgs },
    engine: Engine,
): OptionalParts {
    const has = (part: keyof OptionalParts["monitoring"]): boolean => isOn(monitoring) && monitoring?.[part] !== false;
    return {
        issuer: tls?.issuer !== undefined,
        monitoring: { podMonitor: has("podMonitor"), alerts: has("alerts"), dashboard: has("dashboard") },
        networkPolicy: isOn(networkPolicy),
        backups: backup && {
            logShipping: backup.pointInTime?.enabled === false ? undefined : engine.backup.logShipping,
        },
        stores: [backup, restore].filter((store) => store !== undefined),
        restores: restore && true,
        // Never false, which would override the component's own `protect` option.
        protect: deletionProtection || undefined,
        hibernates: hibernate || undefined,
    };
}

/** The name of every pod that the cluster could ever have, so that scaling changes no RBAC rule. */
export function possibleMembers({ name, firstOrdinal, engine }: ClusterLayout): string[] {
    return memberNames(name, firstOrdinal, engine.maxReplicas);
}
