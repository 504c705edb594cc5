// `npm run docs`: writes docs/reference.md from the doc comments. With --check it only says whether that is current.
import { ComponentResource } from "@pulumi/pulumi";
import type { AnalyzeResult, PropertyDefinition } from "@pulumi/pulumi/provider/experimental/analyzer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import * as quorate from "../../components";
import { writePage } from "./page";
import { analyse, root } from "./schema";

type Properties = Record<string, PropertyDefinition>;

/** What the schema leaves out: which interface declares a field, the field's `@default`, and some types' comments. */
interface Declared {
    base?: string;
    comment?: string;
    defaults: Map<string, string | undefined>;
}

/** Interfaces that several components extend. Their fields are listed once, under these headings. */
const sharedSections = new Map([
    ["ClusterArgs", "Arguments of every cluster"],
    ["EtcdArgs", "Arguments of every etcd"],
]);

function declare(node: ts.InterfaceDeclaration): Declared {
    const defaults = node.members.map((member) => {
        const tag = ts.getJSDocTags(member).find(({ tagName }) => tagName.text === "default");
        return [member.name?.getText() ?? "", ts.getTextOfJSDocComment(tag?.comment)] as const;
    });
    return {
        base: node.heritageClauses?.[0]?.types[0]?.expression.getText(),
        comment: ts.getTextOfJSDocComment(ts.getJSDocCommentsAndTags(node)[0]?.comment),
        defaults: new Map(defaults),
    };
}

function readInterfaces(): Map<string, Declared> {
    const folder = join(root, "components");
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
        .filter((path) => /[\\/]args([\\/][\w-]+)?\.ts$/.test(path))
        .map((path) => join(folder, path));
    const interfaces = files.flatMap((file) => {
        const source = ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);
        return source.statements.filter(ts.isInterfaceDeclaration);
    });
    return new Map(interfaces.map((node) => [node.name.text, declare(node)]));
}

const interfaces = readInterfaces();

function declarerOf(name: string | undefined, field: string): string | undefined {
    const declared = interfaces.get(name ?? "");
    return declared && (declared.defaults.has(field) ? name : declarerOf(declared.base, field));
}

const link = (heading: string): string => `[${heading}](#${heading.toLowerCase().replaceAll(" ", "-")})`;

/** On one line, and with nothing outside code spans that Markdown would take for HTML. */
const cell = (text = ""): string =>
    text.replace(/\s+/g, " ").replace(/`[^`]*`|[<|]/g, (found) => (found.length > 1 ? found : `\\${found}`));

function typeOf(property: PropertyDefinition, schema: AnalyzeResult): string {
    if (property.items) return `list of ${typeOf(property.items, schema)}`;
    if (property.additionalProperties) return `map of ${typeOf(property.additionalProperties, schema)}`;
    if ("type" in property) return property.type;
    const name = property.$ref.split(/[:/]/).at(-1) ?? "";
    const own = schema.typeDefinitions[name];
    if (own?.enum) return own.enum.map(({ value }) => JSON.stringify(value)).join(" or ");
    if (interfaces.has(name)) return link(name);
    return own ? `Kubernetes' \`${name}\`` : "any";
}

/** `owner` is the interface of a table of arguments. A table of outputs has none. */
function table(properties: Properties, schema: AnalyzeResult, owner?: string): string {
    const rows = Object.entries(properties).map(([name, property]) => {
        const given = interfaces.get(declarerOf(owner, name) ?? "")?.defaults.get(name);
        const fallback = property.optional ? cell(given) : "**required**";
        return [`\`${name}\``, typeOf(property, schema), ...(owner ? [fallback] : []), cell(property.description)];
    });
    const head = owner ? ["Argument", "Type", "Default", "Description"] : ["Output", "Type", "Description"];
    // Prettier would pad each row to the longest, so that one changed comment rewrote the whole table.
    const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
    return ["<!-- prettier-ignore -->", ...lines].join("\n");
}

function render(schema: AnalyzeResult): string {
    const shared = new Map<string, string[]>();
    const components = Object.values(schema.components).toSorted((a, b) => a.name.localeCompare(b.name, "en"));
    const componentSections = components.flatMap(({ name, description = "", inputs, outputs }) => {
        const owner = `${name}Args`;
        const sectionOf = (field: string): string | undefined => sharedSections.get(declarerOf(owner, field) ?? "");
        const fieldsIn = (section: string | undefined): Properties =>
            Object.fromEntries(Object.entries(inputs).filter(([field]) => sectionOf(field) === section));
        const inherited = [...sharedSections.values()].filter((section) => Object.keys(fieldsIn(section)).length > 0);
        for (const section of inherited)
            shared.set(section, [`## ${section}`, table(fieldsIn(section), schema, owner)]);
        return [
            `## ${name}`,
            cell(description),
            ...(inherited.length > 0 ? [`Besides these, see ${inherited.map(link).join(" and ")}.`] : []),
            table(fieldsIn(undefined), schema, owner),
            table(outputs, schema),
        ];
    });
    const typeSections = Object.values(schema.typeDefinitions)
        .filter(({ name }) => interfaces.has(name))
        .toSorted((a, b) => a.name.localeCompare(b.name, "en"))
        .flatMap(({ name, properties = {} }) => [
            `### ${name}`,
            cell(interfaces.get(name)?.comment),
            table(properties, schema, name.endsWith("Args") ? name : undefined),
        ]);
    return [
        "# Reference",
        "`npm run docs` generates this page from the doc comments in `components/`. Edit those, and not this file.",
        [...components.map(({ name }) => name), ...shared.keys(), "Types"].map((name) => `- ${link(name)}`).join("\n"),
        ...componentSections,
        ...[...shared.values()].flat(),
        "## Types",
        ...typeSections,
    ].join("\n\n");
}

async function main(): Promise<void> {
    const componentNames = Object.entries(quorate)
        .filter(([, exported]) => (exported as { prototype?: unknown }).prototype instanceof ComponentResource)
        .map(([name]) => name);
    await writePage("reference.md", render(analyse(componentNames)));
}

void main();
