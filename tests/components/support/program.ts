// Runs a Pulumi program against a mock engine, and returns what it registered.
import * as pulumi from "@pulumi/pulumi";
import { MockMonitor, type MockResourceArgs } from "@pulumi/pulumi/runtime/mocks";
import {
    isRpcSecret,
    serializeProperties,
    specialSecretSig,
    specialSigKey,
    unknownValue,
    unwrapRpcSecret,
} from "@pulumi/pulumi/runtime/rpc";
import { setMockOptions, waitForRPCs } from "@pulumi/pulumi/runtime/settings";
import { getStore, withLocalStorage } from "@pulumi/pulumi/runtime/state";
import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";

/** What stands for a value that is not known in a preview. */
export const unknown = unknownValue;

export interface Values {
    /** With secrets revealed. */
    values: any;
    /** As plain state would show them: each secret is replaced by "[secret]". */
    visible: any;
}

export interface Registered {
    /** The type token, as in "kubernetes:core/v1:Service". */
    type: string;
    /** The token's last part, as in "Service". */
    kind: string;
    name: string;
    urn: string;
    parent: string;
    custom: boolean;
    inputs: any;
    /** The inputs with each secret replaced by "[secret]". */
    visibleInputs: any;
    /** The URNs of all that it waits for. */
    dependencies: string[];
    /** The URNs of the resources that its inputs derive from. */
    inputSources: string[];
    options: { protect?: boolean; retainOnDelete?: boolean; deleteBeforeReplace: boolean; ignoreChanges: string[] };
}

export interface RunOptions {
    /** In a preview, what a provider would compute (ids, uids, generated passwords) is unknown. */
    preview?: boolean;
    /** Outputs to add to a resource's inputs, such as a `status`. It is asked for resources that are read, too. */
    outputsOf?: (resource: MockResourceArgs) => object | undefined | Promise<object | undefined>;
}

export interface Run {
    resources: Registered[];
    /** The fields of the object that the program returned. */
    outputs: Values;
    /** The resource of this kind whose Kubernetes name, or else Pulumi name, is `name`. There must be exactly one. */
    one(kind: string, name?: string, namespace?: string): Registered;
    all(kind: string): Registered[];
}

function replaceSecrets(value: any, replace: (secret: unknown) => unknown): any {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => replaceSecrets(item, replace));
    if (value[specialSigKey] === specialSecretSig) return replaceSecrets(replace(value.value), replace);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replaceSecrets(item, replace)]));
}

const valuesOf = (serialized: unknown): Values => ({
    values: replaceSecrets(serialized, (secret) => secret),
    visible: replaceSecrets(serialized, () => "[secret]"),
});

function computedOutputs({ type, name, inputs }: MockResourceArgs, preview: boolean): object {
    if (type.startsWith("random:")) return preview ? {} : { result: pulumi.secret(`generated-for-${name}`) };
    if (!type.startsWith("kubernetes:") || typeof inputs.metadata !== "object") return {};
    const metadata = { ...unwrapRpcSecret(inputs.metadata), uid: preview ? pulumi.unknown : `uid-of-${name}` };
    return { metadata: isRpcSecret(inputs.metadata) ? pulumi.secret(metadata) : metadata };
}

class RecordingMonitor extends MockMonitor {
    readonly registered: Registered[] = [];

    constructor({ preview = false, outputsOf }: RunOptions) {
        super({
            call: ({ inputs }) => inputs,
            newResource: async (resource) => ({
                id: preview && !resource.id ? undefined : resource.id || `id-of-${resource.name}`,
                state: { ...resource.inputs, ...computedOutputs(resource, preview), ...(await outputsOf?.(resource)) },
            }),
        });
    }

    override registerResource(request: any, callback: (error: any, response: any) => void): Promise<void> {
        return super.registerResource(request, (error, response) => {
            if (!error) this.record(request, response.getUrn());
            callback(error, response);
        });
    }

    private record(request: any, urn: string): void {
        const { values, visible } = valuesOf(request.getObject().toJavaScript());
        this.registered.push({
            type: request.getType(),
            kind: request.getType().split(":").at(-1),
            name: request.getName(),
            urn,
            parent: request.getParent(),
            custom: request.getCustom(),
            inputs: values,
            visibleInputs: visible,
            dependencies: request.getDependenciesList(),
            inputSources: [...request.getPropertydependenciesMap().values()].flatMap((own: any) => own.getUrnsList()),
            options: {
                protect: request.hasProtect() ? request.getProtect() : undefined,
                retainOnDelete: request.hasRetainondelete() ? request.getRetainondelete() : undefined,
                deleteBeforeReplace: request.getDeletebeforereplace(),
                ignoreChanges: request.getIgnorechangesList(),
            },
        });
    }
}

/** An error inside `apply` surfaces as unhandled rejections, which mocha would blame on whichever test runs next. */
async function withRejectionsThrown<T>(work: () => Promise<T>): Promise<T> {
    const listeners = process.listeners("unhandledRejection");
    process.removeAllListeners("unhandledRejection");
    let rejections = 0;
    const rejected = new Promise<never>((_resolve, reject) =>
        process.on("unhandledRejection", (error) => (rejections++, reject(error))),
    );
    try {
        return await Promise.race([work(), rejected]);
    } finally {
        for (let seen = -1; seen !== rejections;) {
            seen = rejections;
            for (let turn = 0; turn < 3; turn++) await nextTurn();
        }
        process.removeAllListeners("unhandledRejection");
        for (const listener of listeners) process.on("unhandledRejection", listener);
    }
}

/** Pulumi takes a stack trace for each promise, and mapping those to the sources would treble the time of a run. */
async function withCheapStackTraces<T>(work: () => Promise<T>): Promise<T> {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: undefined, stackTraceLimit: 3 });
    try {
        return await work();
    } finally {
        Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    }
}

const publicFields = (result: object): object =>
    Object.fromEntries(Object.entries(result).filter(([key]) => !key.startsWith("__") && key !== "urn"));

/** Rejects with the program's first error, whether a constructor threw it or an `apply` did. */
export async function runProgram(program: () => object | void, options: RunOptions = {}): Promise<Run> {
    const monitor = new RecordingMonitor(options);
    const register = () =>
        withLocalStorage(async () => {
            setMockOptions(monitor, "project", "test", options.preview);
            Object.assign(getStore(), { supportsSecrets: true, supportsAliasSpecs: true, supportsDeletedWith: true });
            // A constructor that throws midway leaves outputs that never resolve, so nothing is awaited then.
            const outputs = publicFields(program() ?? {});
            try {
                return await serializeProperties("outputs", outputs);
            } finally {
                await waitForRPCs();
            }
        });
    const serialized = await withCheapStackTraces(() => withRejectionsThrown(register));
    const resources = monitor.registered;
    const all = (kind: string): Registered[] => resources.filter((resource) => resource.kind === kind);
    const one: Run["one"] = (kind, name, namespace) => {
        const found = all(kind).filter(
            (resource) =>
                // A Job has two patches, and the one to look for is that which waits for its end.
                !(kind === "JobPatch" && resource.name.endsWith("-pod")) &&
                (name === undefined || (resource.inputs.metadata?.name ?? resource.name) === name) &&
                (namespace === undefined || resource.inputs.metadata?.namespace === namespace),
        );
        assert.equal(found.length, 1, `expected one ${kind} ${name ?? ""}, and found ${found.length}`);
        return found[0]!;
    };
    return { resources, outputs: valuesOf(serialized), one, all };
}

/** An Output of another resource: unknown in a preview, and `value` in an update. */
export function later<T>(value: T): pulumi.Output<T> {
    return pulumi.output<unknown>(pulumi.runtime.isDryRun() ? pulumi.unknown : value) as pulumi.Output<T>;
}
