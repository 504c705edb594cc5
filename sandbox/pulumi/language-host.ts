// Stands in for `pulumi-language-nodejs`. It only starts a program or plugin with its own copy of the SDK, which then
// talks to the engine directly, so hooks and transforms work as they do under the real host.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { ServerWritableStream } from "@grpc/grpc-js";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import * as language from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { run } from "../support/run";
import { servePlugin, unary } from "./plugin-server";
import { runtimeSettings } from "./runtime-options";

/** The SDK exits with this after it has shown the user the error itself. */
const ALREADY_REPORTED = 32;

const programs = new Set<ChildProcess>();
let engineAddress = process.argv.at(-1) ?? "";

function findRunner(programDirectory: string, command: "run" | "run-plugin"): string {
    try {
        return createRequire(join(programDirectory, "index.js")).resolve(`@pulumi/pulumi/cmd/${command}`);
    } catch {
        throw new Error(`@pulumi/pulumi is not installed for the program in ${programDirectory}. Run npm install.`);
    }
}

function startProgram(request: language.RunRequest): ChildProcess {
    const info = request.getInfo() ?? new language.ProgramInfo();
    const directory = info.getProgramDirectory();
    const { nodeArguments, environment } = runtimeSettings(info.getOptions()?.toJavaScript() ?? {});
    const flags = {
        monitor: request.getMonitorAddress(),
        engine: engineAddress,
        organization: request.getOrganization(),
        project: request.getProject(),
        "root-directory": info.getRootDirectory(),
        stack: request.getStack(),
        pwd: directory,
        parallel: request.getParallel(),
    };
    const args = [
        ...nodeArguments,
        findRunner(directory, "run"),
        ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
        ...(request.getDryrun() ? ["--dry-run"] : []),
        info.getEntryPoint() || ".",
        ...request.getArgsList(),
    ];
    const env = {
        ...process.env,
        ...environment,
        PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
        PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    };
    return spawn(process.execPath, args, { cwd: directory, env, stdio: ["ignore", "inherit", "inherit"] });
}

async function runProgram(request: language.RunRequest): Promise<language.RunResponse> {
    const program = startProgram(request);
    programs.add(program);
    const [code, signal] = (await once(program, "exit")) as [number | null, string | null];
    programs.delete(program);

    const response = new language.RunResponse();
    if (code === ALREADY_REPORTED) {
        response.setBail(true);
    } else if (code !== 0) {
        response.setError(`Program exited with non-zero exit code: ${signal ?? code}`);
    }
    return response;
}

function runPlugin(call: ServerWritableStream<language.RunPluginRequest, language.RunPluginResponse>): void {
    const { request } = call;
    const info = request.getInfo() ?? new language.ProgramInfo();
    const directory = info.getProgramDirectory();
    const { nodeArguments, environment } = runtimeSettings(info.getOptions()?.toJavaScript() ?? {});
    const given = request.getEnvList().map((entry) => entry.split(/=(.*)/s, 2) as [string, string]);
    const args = [...nodeArguments, findRunner(directory, "run-plugin"), directory, ...request.getArgsList()];
    const plugin = spawn(process.execPath, args, {
        cwd: request.getPwd(),
        env: { ...process.env, ...Object.fromEntries(given), ...environment },
    });
    programs.add(plugin);
    plugin.stdout.on("data", (bytes: Buffer) => call.write(new language.RunPluginResponse().setStdout(bytes)));
    plugin.stderr.on("data", (bytes: Buffer) => call.write(new language.RunPluginResponse().setStderr(bytes)));
    plugin.on("close", (code) => {
        call.write(new language.RunPluginResponse().setExitcode(code ?? 1));
        call.end();
    });
    call.on("cancelled", () => plugin.kill());
}

function installDependencies(call: ServerWritableStream<language.InstallDependenciesRequest, unknown>): void {
    run(["npm", "install", "--no-audit", "--no-fund"], { cwd: call.request.getInfo()?.getProgramDirectory() }).then(
        () => call.end(),
        (error: Error) => call.emit("error", error),
    );
}

function stopPrograms(): void {
    for (const program of programs) {
        program.kill();
    }
}

process.on("exit", stopPrograms);

servePlugin(LanguageRuntimeService, {
    handshake: unary((request: language.LanguageHandshakeRequest) => {
        engineAddress = request.getEngineAddress();
        return new language.LanguageHandshakeResponse();
    }),
    getPluginInfo: unary(() => new PluginInfo()),
    // The providers are on PATH, so there is nothing for the engine to download.
    getRequiredPackages: unary(() => new language.GetRequiredPackagesResponse()),
    about: unary(() => new language.AboutResponse().setExecutable(process.execPath).setVersion(process.version)),
    run: unary(runProgram),
    runPlugin,
    installDependencies,
    cancel: unary(() => {
        stopPrograms();
        return new Empty();
    }),
});
