import * as pulumi from "@pulumi/pulumi";

type Strings = Record<string, unknown> | undefined;

const orNone = (map: Strings): Strings => (map && Object.keys(map).length > 0 ? map : undefined);

/** The API server drops empty labels and annotations, so after a refresh they would show as a diff. */
export const dropEmptyMaps: pulumi.ResourceTransformation = ({ type, props, opts }) => {
    const metadata = props.metadata as Record<string, Strings | pulumi.Output<Strings>> | undefined;
    if (!type.startsWith("kubernetes:") || !metadata) return undefined;
    const [labels, annotations] = [metadata.labels, metadata.annotations].map((map) =>
        pulumi.Output.isInstance<Strings>(map) ? map.apply(orNone) : orNone(map),
    );
    return { props: { ...props, metadata: { ...metadata, labels, annotations } }, opts };
};
