import type * as pulumi from "@pulumi/pulumi";
import type { Problems } from "../validation/problems";
import { known } from "../validation/rules";
import { defaultNamespace } from "./blueprint";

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
