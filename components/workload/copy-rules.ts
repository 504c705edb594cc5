// Rules for `secretNamespaces`, the namespaces that get a copy of a Secret.
import type * as pulumi from "@pulumi/pulumi";
import * as kubernetes from "../lib/validation/kubernetes";
import type { Problems } from "../lib/validation/problems";
import { known, set } from "../lib/validation/rules";
import { defaultNamespace } from "../model/settings";

export function checkCopies(
    path: string,
    copies: string[] | undefined,
    namespace: pulumi.Input<string> | undefined,
    problems: Problems,
): void {
    const own = known(namespace ?? defaultNamespace);
    if (own !== undefined && copies?.includes(own)) {
        problems.add(path, copies, `The Secret is always in the cluster's own namespace, so remove "${own}".`);
    }
}

export const secretNamespacesRule = set(kubernetes.namespaceName, 100);
