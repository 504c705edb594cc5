// The host names that go into certificates.
import { type ClusterValues, defaultDomain, defaultNamespace } from "../../model/settings";

function dnsSuffixes({ namespace = defaultNamespace, clusterDomain = defaultDomain }: ClusterValues): string[] {
    return [namespace, `${namespace}.svc`, `${namespace}.svc.${clusterDomain}`];
}

/** Every name by which a Service can be reached. */
export function serviceHosts(service: string, values: ClusterValues): string[] {
    return [service, ...dnsSuffixes(values).map((suffix) => `${service}.${suffix}`)];
}

/** The names of the pods behind a headless Service. */
export function memberHosts(headlessService: string, values: ClusterValues): string[] {
    return dnsSuffixes(values)
        .slice(1)
        .map((suffix) => `*.${headlessService}.${suffix}`);
}
