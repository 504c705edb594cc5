import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { EngineContract } from "../../agent/contract/engine";
import type { ClusterSpec } from "../../agent/contract/spec";
import type { Rule } from "../lib/validation/rules";
import type { ResourcesArgs } from "./args/resources";
import type { Container, Volume, VolumeMount } from "./kubernetes";
import type { Alert, Panel, Series } from "./monitoring";
import type { VersionPolicy } from "./versions";

/** All that the shared code needs to know of a database server. Each folder in `engines/` implements it. */
export interface Engine<Spec extends ClusterSpec = ClusterSpec> extends EngineContract {
    /** The server's name as people write it, as in "MySQL". */
    title: string;
    maxReplicas: number;
    defaults: { storageSize: string; resources: Resources };
    versions: VersionPolicy;
    ports: EnginePorts;
    pod: ServerPod;
    restarts: RestartPolicy<Spec>;
    /** What a preview must say of a change to the spec, apart from its restarts. */
    warnings?(before: Spec, after: Spec): string[];
    backup: BackupNeeds;
    /** Added to the alerts that every cluster has. */
    alerts(of: Series, spec: UnstampedSpec<Spec>): Alert[];
    /** Added to the panels that every cluster's dashboard has. */
    panels(of: Series): Panel[];
}

export type Resources = pulumi.Unwrap<ResourcesArgs>;

/** A spec without its revision, which is a checksum of the rest and of the members' pod. */
export type UnstampedSpec<Spec extends ClusterSpec = ClusterSpec> = Omit<Spec, "revision">;

export interface EnginePorts {
    client: number;
    peer: number;
    /** The name of the container port on which the sidecar serves metrics. */
    sidecarMetricsName: string;
    /** Where the server serves metrics of its own. */
    serverMetrics: { name: string; port: number }[];
}

/** The engine's part of a member's pod. Its container gets the server's image, resources and volume. */
export interface ServerPod {
    userId: number;
    /** Whether the server looks up the name of its user, which the image does not have for an ID of the platform's. */
    needsUserName?: boolean;
    gracePeriodSeconds: number;
    /** Whether the sidecar needs the right to evict its pod. */
    evictsItself?: boolean;
    server: Omit<Container, "ports"> & { ports: k8s.types.input.core.v1.ContainerPort[] };
    /** Which container's readiness probe asks the agent. With "sidecar", the server may have a probe of its own. */
    agentProbeOn: "server" | "sidecar";
    volumes?: Volume[];
    serverMounts?: VolumeMount[];
    /** Paths in the server's image, each with the file that the init container writes for it. */
    serverFiles?: Record<string, string>;
    agentMounts?: VolumeMount[];
}

/** Which changes to the spec restart the members. */
export interface RestartPolicy<Spec extends ClusterSpec> {
    /** The part of the spec that the server reads only at start. Its checksum goes into the pod template. */
    startupConfig?: { of(spec: UnstampedSpec<Spec>): unknown; cause: string };
    /** For the preview's warning: the restarts that the agent will make although the pod template shows none. */
    predict(before: Spec, after: Spec): PredictedRestart;
}

export interface PredictedRestart {
    /** Follows "The members restart because". */
    cause?: string;
    /** Follows "The members restart if", where only the running server can tell. */
    condition?: string;
    /** A sentence on what the restart means for clients. */
    consequence?: string;
}

export interface BackupNeeds {
    /** Whether taking a backup runs the server's own programs. Verifying or restoring one always does. */
    usesServerTools: boolean;
    /** For a Job that runs the server's own programs: its requests, where the usual ones are too small. */
    serverToolsRequests?: Record<string, string>;
    /** For such a Job: the least memory limit, where the agent's own is too small. */
    serverToolsLeastMemory?: string;
    /** For such a Job: the directories that those programs write to. */
    serverToolsMounts: { name: string; mountPath: string }[];
    /** They check the names in `restore`. Absent where the engine has no databases. */
    nameRules?: { database: Rule; table: Rule };
    /** Absent where the engine has no point-in-time recovery (PITR). */
    logShipping?: LogShipping;
}

export interface LogShipping {
    /** Ends the name of the Deployment that ships the logs. */
    name: string;
    /** What an alert calls one log. */
    logName: string;
    /** The agent's command that ships them. */
    command: string;
    /** Checks `restore.until`. */
    untilRule: Rule;
}
