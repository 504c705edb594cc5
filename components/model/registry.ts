import type * as pulumi from "@pulumi/pulumi";
import * as kubernetes from "../lib/validation/kubernetes";
import { input, matching, object, type Rule, set } from "../lib/validation/rules";
import type { RegistryArgs } from "./args/cluster";

export type Registry = pulumi.Unwrap<RegistryArgs>;

const mirrorName = matching(
    /^[a-z0-9][a-z0-9.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*\/?$/,
    "Give a host and perhaps a path, in lower case and with no scheme, such as registry.example.com/mirror.",
);

const mirror: Rule = (value, path, problems) =>
    (mirrorName(value, path, problems) as string | undefined)?.replace(/\/$/, "");

export const registryRule = object<RegistryArgs>({
    mirror: input(mirror),
    pullSecretNames: input(set(input(kubernetes.objectName), 20)),
    agentImage: input(kubernetes.image),
});

/** Puts the mirror in the place of the host. `image` must name one, as every default image does. */
export function mirrored(image: string, registry: Registry | undefined): string {
    return registry?.mirror ? registry.mirror + image.slice(image.indexOf("/")) : image;
}
