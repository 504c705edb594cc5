// Kubernetes would tell of two components that create one object only midway through an update, if at all.
import * as pulumi from "@pulumi/pulumi";
import { mistake } from "../validation/problems";

interface Claimant {
    /** The same for a component that a user's mock tests construct again and again. */
    resource: string;
    component: string;
}

/** By deployment, then by provider, then by object. */
const claims = new WeakMap<object, Map<unknown, Map<string, Claimant>>>();

function claimsUnder(provider: unknown): Map<string, Claimant> {
    const deployment = pulumi.runtime.getMonitor() ?? claims;
    const byProvider = claims.get(deployment) ?? new Map<unknown, Map<string, Claimant>>();
    const byObject = byProvider.get(provider) ?? new Map<string, Claimant>();
    claims.set(deployment, byProvider.set(provider, byObject));
    return byObject;
}

export function claimObjects(component: string): pulumi.ResourceTransformation {
    let collision: Error | undefined;
    return ({ type, name: child, props, opts: own }) => {
        const metadata = props.metadata as
            { name?: pulumi.Input<string>; namespace?: pulumi.Input<string> } | undefined;
        if (!type.startsWith("kubernetes:") || type.endsWith("Patch") || !metadata?.name || !own.parent)
            return undefined;
        const taken = claimsUnder(own.parent.getProvider(type));
        // The URN is read as a promise, since an Output would make each child depend on all of its siblings.
        const parentUrn = new Promise<string>((resolve) => own.parent?.urn.apply(resolve));
        const checked = pulumi
            .all([metadata.name, metadata.namespace, parentUrn])
            .apply(([given, namespace, parent]) => {
                const object = `${type.split(":").at(-1)} ${namespace}/${given}`;
                const first = taken.get(`${type} ${object}`) ?? { resource: `${parent} ${child}`, component };
                taken.set(`${type} ${object}`, first);
                if (first.resource === `${parent} ${child}`) return namespace;
                // One error is enough, since two components that collide do so in most of their objects.
                throw (collision ??= mistake(
                    `${first.component} and ${component} would both create the ${object}. Give one of them another name or namespace.`,
                ));
            });
        return { props: { ...props, metadata: { ...metadata, namespace: checked } }, opts: own };
    };
}
