// Stands in for `pulumi-resource-random`, for `RandomPassword` alone.
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as provider from "@pulumi/pulumi/proto/provider_pb";
import { version } from "@pulumi/random/package.json";
import { hashSync } from "bcryptjs";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct, type JavaScriptValue } from "google-protobuf/google/protobuf/struct_pb";
import { servePlugin, unary } from "./plugin-server";
import { changedArguments, findProblems, generatePassword, withDefaults, type Properties } from "./random-password";

const RANDOM_PASSWORD = "random:index/randomPassword:RandomPassword";
const BCRYPT_COST = 10;

/** How Pulumi's protocol marks a secret. */
function secret(value: string): object {
    return { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value };
}

function decode(struct: Struct | undefined): Properties {
    return struct?.toJavaScript() ?? {};
}

function encode(properties: Properties): Struct {
    return Struct.fromJavaScript(properties as Record<string, JavaScriptValue>);
}

function check(request: provider.CheckRequest): provider.CheckResponse {
    if (request.getType() !== RANDOM_PASSWORD) {
        throw new Error(`The sandbox's random provider has only RandomPassword, not ${request.getType()}.`);
    }
    const args = withDefaults(decode(request.getNews()));
    const failures = findProblems(args).map(({ property, reason }) =>
        new provider.CheckFailure().setProperty(property).setReason(reason),
    );
    return new provider.CheckResponse().setInputs(encode(args)).setFailuresList(failures);
}

function diff(request: provider.DiffRequest): provider.DiffResponse {
    const changed = changedArguments(decode(request.getOlds()), decode(request.getNews()));
    const { DIFF_SOME, DIFF_NONE } = provider.DiffResponse.DiffChanges;
    return new provider.DiffResponse()
        .setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE)
        .setDiffsList(changed)
        .setReplacesList(changed);
}

function create(request: provider.CreateRequest): provider.CreateResponse {
    const args = decode(request.getProperties());
    const password = generatePassword(args);
    const outputs = { ...args, result: secret(password), bcryptHash: secret(hashSync(password, BCRYPT_COST)) };
    return new provider.CreateResponse().setId("none").setProperties(encode(outputs));
}

function read(request: provider.ReadRequest): provider.ReadResponse {
    const outputs = request.getProperties();
    if (decode(outputs).result === undefined) {
        throw new Error("The sandbox's random provider cannot import a password.");
    }
    return new provider.ReadResponse().setId(request.getId()).setProperties(outputs).setInputs(request.getInputs());
}

servePlugin(ResourceProviderService, {
    getPluginInfo: unary(() => new PluginInfo().setVersion(version)),
    // By not asking for secrets or previews, it leaves both to the engine.
    configure: unary(() => new provider.ConfigureResponse()),
    check: unary(check),
    diff: unary(diff),
    create: unary(create),
    read: unary(read),
    delete: unary(() => new Empty()),
    cancel: unary(() => new Empty()),
});
