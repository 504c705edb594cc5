// Short names for the Kubernetes types that most files use.
import type * as k8s from "@pulumi/kubernetes";

export type Labels = Record<string, string>;
export type Container = k8s.types.input.core.v1.Container;
export type Volume = k8s.types.input.core.v1.Volume;
export type VolumeMount = k8s.types.input.core.v1.VolumeMount;
export type EnvVar = k8s.types.input.core.v1.EnvVar;
