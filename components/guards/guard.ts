import * as pulumi from "@pulumi/pulumi";
import type { EngineName } from "../../agent/description";
import type { ClusterArgs } from "../cluster/args";
import { type Defaults, namespaceOf } from "../cluster/blueprint";
import { minorOf } from "../cluster/rules";
import { withChangeGuard } from "../validation/hook";
import { type Parser, resolve } from "../validation/parse";
import { checkChange, checkFixed, type Facts, type Fixed } from "./changes";
import { withChildRules } from "./children";

type Inputs = Record<string, pulumi.Input<string>>;

/** Holds only what never changes. Pulumi forgets the outputs of a resource whose update failed, and this has none. */
class Identity extends pulumi.ComponentResource {
    constructor(kind: string, name: string, fixed: Inputs, done: pulumi.Output<unknown>, parent: pulumi.Resource) {
        super("quorate:guard:Identity", name, fixed, withChangeGuard<Fixed, Fixed>(kind, name, { parent }, checkFixed));
        this.registerOutputs({ applied: done.apply(() => fixed) });
    }
}

/** Compares a component's arguments with those that were last applied, before Pulumi touches any of its children. */
export class Guard<Args extends ClusterArgs & { backend?: string }> {
    /** For `super()`. They hold no secret, and each is known as soon as its own argument is. */
    readonly inputs: { fixed: Inputs; version: pulumi.Input<string>; size: pulumi.Input<string> };
    private readonly job = pulumi.deferredOutput<unknown>();

    /** `more` gives the component's own fixed values, each from the one argument that it names. */
    constructor(
        private readonly parser: Parser<Args>,
        private readonly name: string,
        private readonly args: Args,
        private readonly engine: { name: EngineName; defaults: Defaults },
        more: Record<string, [keyof Args, (values: pulumi.Unwrap<Args>) => string | number | undefined]> = {},
    ) {
        const fact = (
            part: object,
            read: (values: pulumi.Unwrap<Args>) => string | number | undefined,
        ): pulumi.Output<string> =>
            pulumi.unsecret(
                resolve({ ...parser, across: undefined }, name, part as Args).apply((values) =>
                    String(read(values) ?? ""),
                ),
            );
        const shared = (
            part: ClusterArgs,
            read: (values: pulumi.Unwrap<ClusterArgs>) => string | undefined,
        ): pulumi.Output<string> =>
            fact({ ...part, backend: args.backend }, read as (values: unknown) => string | undefined);
        const { className, size } = args.storage ?? {};
        // An operator's default version is its own affair.
        const version = args.backend === "operator" ? "" : engine.defaults.version;
        this.inputs = {
            fixed: {
                name: args.name ?? name,
                namespace: pulumi.unsecret(namespaceOf(args)),
                backend: args.backend ?? "native",
                "storage.className": shared({ storage: { className } }, ({ storage }) => storage?.className),
                ...Object.fromEntries(
                    Object.entries(more).map(([path, [key, read]]) => [path, fact({ [key]: args[key] }, read)]),
                ),
            },
            version: shared({ version: args.version }, (values) => minorOf(values.version ?? version)),
            size: shared({ storage: { size } }, ({ storage }) => storage?.size ?? engine.defaults.size),
        };
    }

    options(opts: pulumi.ComponentResourceOptions | undefined): pulumi.ComponentResourceOptions | undefined {
        const { kind } = this.parser;
        return withChangeGuard<Facts, Facts>(
            kind,
            this.name,
            withChildRules(`${kind} "${this.name}"`, opts),
            (applied, wanted, problems) => checkChange(this.engine.name, applied, wanted, problems),
        );
    }

    /** The component's namespace, which holds back every child that uses it until the checks have passed. Call it once. */
    namespaceOf(component: pulumi.Resource): pulumi.Output<string> {
        const identity = new Identity(this.parser.kind, this.name, this.inputs.fixed, this.job[0], component);
        return pulumi.all([namespaceOf(this.args), identity.urn]).apply(([namespace]) => namespace);
    }

    /** Names the Job whose success makes the arguments the applied ones. */
    appliedBy(job: pulumi.CustomResource): void {
        this.job[1](job.id);
    }

    /** The output for `registerOutputs`. It is absent after a failed update, so that a revert is never refused. */
    get applied(): pulumi.Output<object> {
        return this.job[0].apply(() => this.inputs);
    }
}
