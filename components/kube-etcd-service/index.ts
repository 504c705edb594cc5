import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { ports } from "../../agent/description";
import { withChildRules } from "../guards/children";
import { namespaceName } from "../validation/kubernetes";
import { parse, resolve, resolveOne } from "../validation/parse";
import type { KubeEtcdServiceArgs } from "./args";
import { type Members, sliceEndpointsOf, subsetOf } from "./endpoints";
import { familiesOf, parser, portRule } from "./rules";

const defaultName = "cke-etcd";
const defaultNamespace = "kube-system";

/** Whoever edited an object owns the edited field, and a repair must take it back. */
const annotations = { "pulumi.com/patchForce": "true" };

const registered = ({ urn }: pulumi.Resource): Promise<unknown> => new Promise((done) => urn.apply(done));

function createService(
    child: string,
    metadata: k8s.types.input.meta.v1.ObjectMeta,
    port: pulumi.Output<number>,
    parent: pulumi.Resource,
): k8s.core.v1.Service {
    // A preview tries a replacement out on the Service that is still there, which fails in just the cases that need
    // one. The provider skips that trial when an input is unknown, so the Service gets one that counts for nothing.
    const untried: pulumi.ResourceTransformation = ({ props, opts }) => ({
        props: { ...props, status: pulumi.output(pulumi.unknown) },
        opts,
    });
    return new k8s.core.v1.Service(
        child,
        { metadata, spec: { type: "ClusterIP", clusterIP: "None", ports: [{ port }] } },
        {
            parent,
            transformations: pulumi.runtime.isDryRun() ? [untried] : [],
            ignoreChanges: ["status"],
            // Applying a port adds it beside one that someone else set, and two unnamed ports are invalid.
            replaceOnChanges: ["spec.ports[*].port", "spec.type"],
            deleteBeforeReplace: true,
        },
    );
}

/** A name in the cluster's DNS for an etcd that runs outside it, with the objects of CKE's `cke-etcd` Service. */
export class KubeEtcdService extends pulumi.ComponentResource {
    /** The https URL of the Service, with the host name that CKE's certificates hold. */
    readonly endpoint: pulumi.Output<string>;

    constructor(name: string, args: KubeEtcdServiceArgs, opts?: pulumi.ComponentResourceOptions) {
        const clean = parse(parser, name, args);
        super("quorate:index:KubeEtcdService", name, {}, withChildRules(`${parser.kind} "${name}"`, opts));
        const serviceName = clean.name ?? defaultName;
        const families = familiesOf(clean);
        const members = resolve(parser, name, { ...clean, ipFamilies: families }).apply((values): Members => ({
            ready: values.addresses,
            notReady: values.notReadyAddresses ?? [],
            port: values.port ?? ports.etcdClient,
        }));
        // Each on its own, so that an address that a preview does not know shows no replacement of the Service.
        const namespace = resolveOne(parser.kind, name, "namespace", namespaceName, clean.namespace, defaultNamespace);
        const port = resolveOne<number>(parser.kind, name, "port", portRule, clean.port, ports.etcdClient);

        const service = createService(`${name}-service`, { name: serviceName, namespace, annotations }, port, this);
        const endpoints = new k8s.core.v1.Endpoints(
            `${name}-endpoints`,
            {
                metadata: {
                    // Kubernetes deletes it with the Service. Using the Service's output has Pulumi replace both.
                    name: service.urn.apply(() => serviceName),
                    namespace,
                    labels: { "endpointslice.kubernetes.io/skip-mirror": "true" },
                    annotations,
                },
                subsets: [members.apply(subsetOf)],
            },
            { parent: this },
        );
        const slices = families.map(
            (family) =>
                new k8s.discovery.v1.EndpointSlice(
                    `${name}-${family.toLowerCase()}`,
                    {
                        metadata: {
                            name: family === "IPv4" ? serviceName : `${serviceName}-ipv6`,
                            namespace,
                            labels: {
                                "endpointslice.kubernetes.io/managed-by": "cke.cybozu.com",
                                "kubernetes.io/service-name": serviceName,
                            },
                            annotations,
                        },
                        addressType: family,
                        endpoints: members.apply((all) => sliceEndpointsOf(all, family)),
                        ports: [{ name: "", port }],
                    },
                    { parent: this, dependsOn: [service] },
                ),
        );

        // It waits for the objects without depending on them, or replacing the Service would replace its consumers.
        const written = Promise.all([endpoints, ...slices].map(registered));
        this.endpoint = pulumi
            .all([namespace, port, written])
            .apply(([home, number]) => `https://${serviceName}.${home}.svc:${number}`);
        this.registerOutputs({ endpoint: this.endpoint });
    }
}
