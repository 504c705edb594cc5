import * as pulumi from "@pulumi/pulumi";
import { Problems } from "./problems";
import { check, object, type Rule } from "./rules";

export interface Parser<Args> {
    /** The component's class, as in "EtcdCluster". */
    kind: string;
    rule: Rule;
    /** Checks that span arguments. They must skip values that are not `known` yet. */
    across?: (args: Args, problems: Problems) => void;
}

/** Checks all that is known of the arguments, and returns them in their clean form. */
export function parse<Args>({ kind, rule, across }: Parser<Args>, name: string, args: unknown): Args {
    const problems = new Problems(`${kind} "${name}"`);
    const clean = check(rule, args ?? {}, "", problems) as Args | undefined;
    if (clean) across?.(clean, problems);
    problems.throwIfAny();
    return clean as Args;
}

/** The arguments once every Output among them is known, checked again with those values. */
export function resolve<Args extends object>(
    parser: Parser<Args>,
    name: string,
    args: Args,
): pulumi.Output<pulumi.Unwrap<Args>> {
    const values: pulumi.Output<unknown> = pulumi.output<object>(args);
    return values.apply((resolved): unknown => parse(parser, name, resolved)) as pulumi.Output<pulumi.Unwrap<Args>>;
}

/** One argument, which stays known in a preview when others are not, and plain when others are secret. */
export function resolveOne<T>(
    kind: string,
    name: string,
    field: string,
    rule: Rule,
    value: pulumi.Input<T> | undefined,
    fallback: T,
): pulumi.Output<T> {
    const parser: Parser<Record<string, T>> = { kind, rule: object({ [field]: rule }) };
    const values: pulumi.Output<unknown> = pulumi.output<object>({ [field]: value });
    return values.apply((resolved) => parse(parser, name, resolved)[field] ?? fallback);
}

/** The arguments as given, with the Pulumi name standing in for a missing `name` so that it is checked too. */
export function withName(name: string, args: unknown): unknown {
    const given = args ?? {};
    return typeof given === "object" && !Array.isArray(given)
        ? { ...given, name: (given as { name?: string }).name || name }
        : given;
}
