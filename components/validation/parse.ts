import * as pulumi from "@pulumi/pulumi";
import { Problems } from "./problems";
import { check, type Rule } from "./rules";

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
