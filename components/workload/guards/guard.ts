import * as pulumi from "@pulumi/pulumi";
import { ChangeGuard } from "../../lib/change-guard";
import { detachArguments } from "../../lib/children/dependencies";
import { withChildRules } from "../../lib/children/options";
import { storedChild } from "../../lib/stack-state";
import { type Parser, resolve } from "../../lib/validation/parse";
import type { ClusterArgs } from "../../model/args/cluster";
import type { Engine } from "../../model/engine";
import { namespaceOf } from "../../model/settings";
import { minorOf } from "../../model/versions";
import { type AppliedReader, readApplied } from "./applied";
import { checkChange, type GuardedValues } from "./changes";
import { DeletionProtection } from "./deletion-protection";
import { stateFirst } from "./state-first";

/** `backend` says what runs the members, in a component that offers a choice. */
type GuardedArgs = ClusterArgs & {
    replicateFrom?: { promote?: boolean };
    takeOver?: { removeOldMembers?: boolean; abandon?: boolean };
    backend?: string;
};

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

export interface GuardOptions<Args> {
    fixedArguments?: FixedArguments<Args>;
    /** What the StatefulSet's name has after the component's `name`. */
    suffix?: string;
    /** The component that stands between this one and the members. */
    nested?: { type: string; name: string };
    /** For each backend but the native one. */
    backends?: Record<string, AppliedReader>;
}

/** Each value holds no secret, and is known as soon as its own argument is. */
function guardedInputs<Args extends GuardedArgs>(
    parser: Parser<Args>,
    name: string,
    args: Args,
    engine: Engine,
    fixedArguments: FixedArguments<Args>,
): pulumi.Inputs {
    const valueOf = (part: object, read: FixedArgument<Args>["read"]): pulumi.Output<string> =>
        pulumi.unsecret(
            resolve({ ...parser, across: undefined }, name, part as Args).apply((values) => String(read(values) ?? "")),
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
    return {
        fixed: {
            name: args.name ?? name,
            namespace: pulumi.unsecret(namespaceOf(args)),
            backend,
            "storage.className": common({ storage: { className } }, ({ storage }) => storage?.className),
            ...Object.fromEntries(own),
        },
        version: common({ version: args.version }, (values) => minorOf(values.version ?? version)),
        size: common({ storage: { size } }, ({ storage }) => storage?.size ?? engine.defaults.storageSize),
        ...(args.image !== undefined && { image: common({ image: args.image }, ({ image }) => image) }),
        ...(args.hibernate && { hibernating: true }),
        ...(args.replicateFrom && { replicateFrom: args.replicateFrom.promote ? "promote" : "follow" }),
        ...(args.takeOver && {
            takeOver: args.takeOver.abandon ? "abandoned" : args.takeOver.removeOldMembers ? "removing" : "joining",
        }),
    };
}

/** Keeps Pulumi's commands from costing a data component its members or its volumes. */
export class Guard<Args extends GuardedArgs> {
    /** The arguments to build the children from. */
    readonly args: Args;
    /** The component's inputs, for `super()`. */
    readonly inputs: pulumi.Inputs;
    private readonly subject: string;
    private readonly childRules: pulumi.ResourceTransformation[];
    private readonly changes: ChangeGuard<GuardedValues>;

    constructor(
        parser: Parser<Args>,
        private readonly name: string,
        clean: Args,
        engine: Engine,
        { fixedArguments = {}, suffix = "", nested, backends = {} }: GuardOptions<Args> = {},
    ) {
        const { args, keepOrder } = detachArguments(clean);
        const prefix = nested?.name ?? name;
        this.args = args;
        this.childRules = [keepOrder, stateFirst(prefix)];
        this.subject = `${parser.kind} "${name}"`;
        this.inputs = guardedInputs(parser, name, this.args, engine, fixedArguments);
        this.changes = new ChangeGuard<GuardedValues>(this.subject, name, this.inputs, {
            check: (before, wanted, problems) => checkChange(engine, fixedArguments, before, wanted, problems),
            async located(accepted, parent) {
                const owner = nested ? pulumi.createUrn(nested.name, nested.type, parent) : parent.urn;
                const members = await storedChild(owner, `${prefix}-members`);
                const { name: cluster, namespace } = members?.outputs.metadata ?? {};
                if (!members || !cluster || !namespace) return accepted;
                const backend = members.type.endsWith(":StatefulSet") ? "native" : "operator";
                const own = cluster.slice(0, cluster.length - suffix.length);
                return { ...accepted, fixed: { ...accepted.fixed, name: own, namespace, backend } };
            },
            applied(accepted, parent) {
                const { name: own = name, namespace = "", backend = "" } = accepted.fixed;
                const read = backends[backend] ?? readApplied;
                return read(accepted, { prefix: name, cluster: own + suffix, namespace, parent });
            },
        });
    }

    /** The component's options, for `super()`. */
    options(opts: pulumi.ComponentResourceOptions | undefined): pulumi.ComponentResourceOptions {
        return this.changes.options(withChildRules(this.subject, this.childRules, opts));
    }

    /** The component's namespace, which holds back every child that uses it until the checks have passed. Call it once. */
    namespaceOf(parent: pulumi.Resource): pulumi.Output<string> {
        return this.changes.namespaceOf(parent, namespaceOf(this.args), this.args.namespace);
    }

    /** Call it once the component has all its other children. */
    protect(parent: pulumi.Resource): void {
        new DeletionProtection(this.name, this.args.deletionProtection === true, parent);
    }
}
