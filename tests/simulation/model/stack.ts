// Pulumi's part: the objects that it creates, and what an update changes in them.
import { annotations } from "../../../agent/contract/metadata";
import { passwordsKey } from "../../../agent/contract/mysql";
import { leaseName, stateName } from "../../../agent/contract/names";
import type { ClusterSpec } from "../../../agent/contract/spec";
import { aCertificateSpec, aSpec } from "../../unit/support/cluster";
import type { Event } from "../history";
import type { Servers, World } from "./world";

export const cluster = "m";
export const namespace = "db";
export const passwordsSecretName = "m-passwords";

export interface Template {
    revision: string;
    version: string;
    /** Whether the server rejects it. */
    broken: boolean;
}

export function firstSpec({ name, versions, spec }: Servers, replicas: number): ClusterSpec {
    // The lifetime is short, so that the longer histories renew their certificates.
    const certificate = (use: string) =>
        aCertificateSpec({ secretName: `m-${use}`, commonName: use, lifetimeSeconds: 400 });
    const certificates = {
        authoritySecretName: "m-ca",
        agent: certificate("agent"),
        server: certificate("server"),
        peer: name === "etcd" ? certificate("peer") : undefined,
        clients: [],
    };
    return aSpec({ ...spec, engine: name, version: versions[0], replicas, maxReplicas: 5, certificates });
}

function renderStatefulSet({ spec, template }: World) {
    return {
        metadata: { annotations: { [annotations.spec]: JSON.stringify(spec) } },
        spec: { template: { metadata: { annotations: { revision: template.revision } } } },
    };
}

/** Makes every object anew but the claims, as the first update does, and the first after a destroy. */
export function createObjects(world: World): void {
    const { api, spec } = world;
    const { authoritySecretName, agent, server, peer } = spec.certificates;
    for (const name of [authoritySecretName, agent.secretName, server.secretName, peer?.secretName])
        if (name) api.create("secrets", name);
    const passwords = btoa(JSON.stringify({ replication: "secret", users: {} }));
    api.create("secrets", passwordsSecretName, { data: { [passwordsKey]: passwords } });
    if (spec.takeOver?.peerSecretName) {
        const data = Object.entries(world.oldPeerSecret!).map(([key, pem]) => [key, btoa(pem)]);
        api.create("secrets", spec.takeOver.peerSecretName, { data: Object.fromEntries(data) });
    }
    api.create("configmaps", stateName(cluster));
    api.create("leases", leaseName(cluster));
    const volumeClaimTemplates = [{ spec: { resources: { requests: { storage: spec.storage.size } } } }];
    api.create("statefulsets", cluster, { spec: { replicas: 1, volumeClaimTemplates } });
    api.patch("statefulsets", cluster, renderStatefulSet(world));
    world.record = undefined;
}

/** A change that the preview would refuse is left out. */
function changedTakeOver({ spec, record, secondStepBegan }: World, change: Extract<Event, { do: "up" }>["takeOver"]) {
    if (!spec.takeOver || !change || (change === "abandon" && secondStepBegan)) return spec.takeOver;
    // The update refuses the second step before the first.
    if (change === "remove" && !record) return spec.takeOver;
    if (change === "drop") return record?.takeOver?.phase === "complete" ? undefined : spec.takeOver;
    const [abandon, removeOldMembers] = [change === "abandon" || undefined, change === "remove" || undefined];
    return { ...spec.takeOver, abandon, removeOldMembers };
}

export function updateObjects(
    world: World,
    { replicas, change, takeOver, hibernate }: Extract<Event, { do: "up" }>,
): void {
    const { spec, template, servers } = world;
    const version = change === "version" ? servers.versions[1] : spec.version;
    const broken = change === "broken-template";
    // Any other update also corrects a broken template.
    if (change === "template" || broken || template.broken || version !== template.version)
        world.template = { revision: `template-${world.newId()}`, version, broken };
    const triggers = change === "recover" ? { recover: `request-${world.newId()}` } : spec.triggers;
    const revision = `revision-${world.newId()}`;
    world.spec = {
        ...spec,
        revision,
        replicas: replicas ?? spec.replicas,
        version,
        triggers,
        hibernate: (hibernate ?? spec.hibernate) || undefined,
        takeOver: changedTakeOver(world, takeOver),
    };
    world.api.patch("statefulsets", cluster, renderStatefulSet(world));
}
