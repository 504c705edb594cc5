import * as pulumi from "@pulumi/pulumi";
import { withChildRules } from "../../lib/children/options";
import { withChangeGuard } from "../../lib/hooks";
import { type Parser, resolve } from "../../lib/validation/parse";
import type { ClusterArgs } from "../../model/args/cluster";
import type { Engine } from "../../model/engine";
import { namespaceOf } from "../../model/settings";
import { minorOf } from "../../model/versions";
import { checkChange, checkFixed, type Fixed, type GuardedValues } from "./changes";

type Inputs = Record<string, pulumi.Input<string>>;

/** `backend` says what runs the members, in a component that offers a choice. */
type GuardedArgs = ClusterArgs & { backend?: string };

/** An argument of the component's own that cannot change once the cluster has served. */
export interface FixedArgument<Args> {
    /** The top-level argument that holds it. Only that one is resolved, so the others may be unknown or secret. */
    within: keyof Args;
    read: (values: pulumi.Unwrap<Args>) => string | number | undefined;
    /** Why it cannot change, and the safe way to the same end. */
    reason: string;
}

/** By the path that a refusal names. */
export type FixedArguments<Args> = Record<string, FixedArgument<Args>>;

/**
 * Guards the fixed arguments a second time. Pulumi forgets the outputs of a component whose update failed, and this
 * one's inputs never change, so it has no update that could fail.
 */
class Identity extends pulumi.ComponentResource {
    constructor(name: string, fixed: Inputs, done: pulumi.Output<unknown>, opts?: pulumi.ComponentResourceOptions) {
        super("quorate:guard:Identity", name, fixed, opts);
        this.registerOutputs({ applied: done.apply(() => fixed) });
    }
}

/** Compares a component's arguments with those that were last applied, before Pulumi touches any of its children. */
export class Guard<Args extends GuardedArgs> {
    /** The component's inputs, for `super()`. They hold no secret, and each is known as soon as its own argument is. */
    readonly inputs: { fixed: Inputs; version: pulumi.Input<string>; size: pulumi.Input<string> };
    private readonly job = pulumi.deferredOutput<unknown>();

    constructor(
        private readonly parser: Parser<Args>,
        private readonly name: string,
        private readonly args: Args,
        private readonly engine: Engine,
        private readonly fixedArguments: FixedArguments<Args> = {},
    ) {
        const valueOf = (part: object, read: FixedArgument<Args>["read"]): pulumi.Output<string> =>
            pulumi.unsecret(
                resolve({ ...parser, across: undefined }, name, part as Args).apply((values) =>
                    String(read(values) ?? ""),
                ),
            );
        const common = (
            part: ClusterArgs,
            read: (values: pulumi.Unwrap<ClusterArgs>) => string | undefined,
        ): pulumi.Output<string> =>
            valueOf({ ...part, backend: args.backend }, read as (values: unknown) => string | undefined);
        const own = Object.entries(fixedArguments).map(
            ([path, { within, read }]) => [path, valueOf({ [within]: args[within] }, read)] as const,
        );
        const { className, size } = args.storage ?? {};
        const backend = args.backend ?? "native";
        // Another backend has a default version of its own, which Quorate does not know.
        const version = backend === "native" ? engine.versions.default : "";
        this.inputs = {
            fixed: {
                name: args.name ?? name,
                namespace: pulumi.unsecret(namespaceOf(args)),
                backend,
                "storage.className": common({ storage: { className } }, ({ storage }) => storage?.className),
                ...Object.fromEntries(own),
            },
            version: common({ version: args.version }, (values) => minorOf(values.version ?? version)),
            size: common({ storage: { size } }, ({ storage }) => storage?.size ?? engine.defaults.storageSize),
        };
    }

    /** The component's options, for `super()`. */
    options(opts: pulumi.ComponentResourceOptions | undefined): pulumi.ComponentResourceOptions | undefined {
        const { kind } = this.parser;
        return withChangeGuard<GuardedValues, GuardedValues>(
            kind,
            this.name,
            withChildRules(`${kind} "${this.name}"`, opts),
            (applied, wanted, problems) => checkChange(this.engine, this.fixedArguments, applied, wanted, problems),
        );
    }

    /** The component's namespace, which holds back every child that uses it until the checks have passed. Call it once. */
    namespaceOf(parent: pulumi.Resource): pulumi.Output<string> {
        const opts = withChangeGuard<Fixed, Fixed>(
            this.parser.kind,
            this.name,
            { parent },
            (applied, wanted, problems) => checkFixed(this.fixedArguments, applied, wanted, problems),
        );
        const identity = new Identity(this.name, this.inputs.fixed, this.job[0], opts);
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
