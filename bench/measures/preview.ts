import type { Program, Project } from "../../sandbox/project";
import type { Figure } from "../figures";
import { type Measure, secondsOf } from "../rig";

interface Declared {
    type: string;
    urn: string;
    inputs: object;
}

const counts = [10, 100];
const placeholder = "placeholder";

const components: Program<{ namespace: string; names: string[] }> = ({ quorate }, { namespace, names }) => {
    for (const name of names) new quorate.EtcdCluster(name, { namespace });
};

/** The objects of one component for each name, with no checks and no order among them. */
const objects: Program<{ declared: Declared[]; placeholder: string; names: string[] }> = ({ k8s, pulumi }, input) => {
    const classes = k8s as unknown as Record<
        string,
        Record<string, Record<string, new (name: string, args: unknown) => unknown>>
    >;
    const revive = (_key: string, value: unknown): unknown =>
        value === pulumi.runtime.unknownValue ? pulumi.output(pulumi.unknown) : value;
    const text = JSON.stringify(input.declared);
    for (const name of input.names) {
        for (const { type, urn, inputs } of JSON.parse(
            text.replaceAll(input.placeholder, name),
            revive,
        ) as Declared[]) {
            const [, group = "", version = "", kind = ""] = /:(\w+).*\/(\w+):(\w+)$/.exec(type) ?? [];
            const Class = classes[group]?.[version]?.[kind];
            if (!Class) throw new Error(`The SDK has no class for ${type}.`);
            new Class(urn.split("::").at(-1) ?? "", inputs);
        }
    }
};

async function objectsOfOne(project: Project, namespace: string): Promise<Declared[]> {
    const printed = await project.write(components, { namespace, names: [placeholder] }).run("preview", "--json");
    const { steps } = JSON.parse(printed.slice(printed.indexOf("{"), printed.lastIndexOf("}") + 1)) as {
        steps: { newState: Declared }[];
    };
    return steps.map(({ newState }) => newState).filter(({ type }) => type.startsWith("kubernetes:"));
}

export const preview: Measure = (rig) =>
    rig.apart(async ({ namespace }, project) => {
        const declared = await objectsOfOne(project, namespace);
        const timed = (written: Project): Promise<number> => secondsOf(() => written.run("preview"));
        const figures: Figure[] = [];
        for (const count of counts) {
            const names = Array.from({ length: count }, (_, index) => `db${index}`);
            const [quorate, values] = await rig.compare(
                () => timed(project.write(components, { namespace, names })),
                () => timed(project.write(objects, { declared, placeholder, names })),
            );
            const baseline = { name: `their ${count * declared.length} objects`, values };
            figures.push({
                name: `preview of ${count} components`,
                unit: "s",
                quorate,
                baseline,
                target: { ratio: 1.3 },
            });
        }
        const [few, many] = figures as [Figure, Figure];
        const baseline = { name: "10 components", values: few.quorate };
        return [few, many, { ...many, name: `${many.name}: growth`, baseline, target: { ratio: 10 } }];
    });
