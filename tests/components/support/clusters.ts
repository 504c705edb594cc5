// The four data components, and ways to read what they render.
import type * as pulumi from "@pulumi/pulumi";
import { annotations } from "../../../agent/contract/metadata";
import type { ClusterSpec } from "../../../agent/contract/spec";
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../../components";
import type { Registered, Run } from "./program";

export type DataComponent = new (name: string, args?: any, opts?: pulumi.ComponentResourceOptions) => object;

export const dataComponents: DataComponent[] = [EtcdCluster, EtcdLockserver, VaultEtcd, MysqlCluster];

export function specIn<Spec extends ClusterSpec>(run: Run, statefulSet?: string): Spec {
    return JSON.parse(run.one("StatefulSet", statefulSet).inputs.metadata.annotations[annotations.spec]);
}

export const memberPodIn = (run: Run, statefulSet?: string): any =>
    run.one("StatefulSet", statefulSet).inputs.spec.template;

export const kubernetesObjectsIn = (run: Run): Registered[] =>
    run.resources.filter(({ type }) => type.startsWith("kubernetes:"));

export const podTemplatesIn = (run: Run): any[] =>
    [...run.all("StatefulSet"), ...run.all("Job")].map(({ inputs }) => inputs.spec.template);

export const containersOf = ({ spec }: any): any[] => [...(spec.initContainers ?? []), ...spec.containers];

export const namesOf = (resources: Registered[]): string[] =>
    resources.map(({ inputs }) => inputs.metadata.name).toSorted();

export const selects = (selector: object, labels: Record<string, string>): boolean =>
    Object.entries(selector).every(([key, value]) => labels[key] === value);
