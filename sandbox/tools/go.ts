import { copyFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildStep, cacheEntry, folderContents } from "../support/cache";
import { runSteps, type Step } from "../support/progress";
import { goCompilerSteps, runGo } from "./go-compiler";

interface GoModule {
    /** Each program's name, and its main package. */
    readonly programs: Readonly<Record<string, string>>;
    /** A variable to set to the pinned version of a dependency. */
    readonly versionStamp?: { readonly variable: string; readonly module: string };
    /** A file of a dependency to put beside the programs. */
    readonly dataFile?: { readonly name: string; readonly module: string; readonly path: string };
}

const ETCD: GoModule = {
    programs: {
        etcd: "go.etcd.io/etcd/server/v3",
        etcdctl: "go.etcd.io/etcd/etcdctl/v3",
        etcdutl: "go.etcd.io/etcd/etcdutl/v3",
    },
};

/** One for each folder of `sandbox/go`, whose `go.mod` pins the versions. */
const MODULES = {
    // An old cluster to take over. No image has it.
    "etcd-3.5": { programs: { etcd: "go.etcd.io/etcd/server/v3" } },
    "etcd-3.6": ETCD,
    "etcd-3.7": ETCD,
    "fake-gcs-server": { programs: { "fake-gcs-server": "github.com/fsouza/fake-gcs-server" } },
    "kubernetes-provider": {
        programs: { "pulumi-resource-kubernetes": "." },
        dataFile: {
            name: "pulumi-resource-kubernetes.schema.json",
            module: "github.com/pulumi/pulumi-kubernetes/provider/v4",
            path: "cmd/pulumi-resource-kubernetes/schema.json",
        },
    },
    linearizability: { programs: { linearizability: "." } },
    "network-policies": { programs: { "kube-network-policies": "sigs.k8s.io/kube-network-policies/cmd" } },
    pulumi: {
        programs: { pulumi: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi" },
        versionStamp: {
            variable: "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version",
            module: "github.com/pulumi/pulumi/pkg/v3",
        },
    },
    vitess: {
        programs: { vtctld: "vitess.io/vitess/go/cmd/vtctld", vtctldclient: "vitess.io/vitess/go/cmd/vtctldclient" },
    },
    "yaml-host": { programs: { "pulumi-language-yaml": "." } },
} satisfies Record<string, GoModule>;

export type GoModuleName = keyof typeof MODULES;

// Static programs run in any image, and -trimpath lets every checkout share Go's build cache.
const BUILD_ENVIRONMENT = { CGO_ENABLED: "0", GOFLAGS: "-buildvcs=false -trimpath", GOWORK: "off" };

// These save about a quarter of the compiler's time. They change no program, so they are no part of the cache's key.
const RARER_COLLECTIONS = { GOGC: "400" };
const NO_DEBUG_INFORMATION = "-gcflags=all=-dwarf=false";

function sourceFolder(name: GoModuleName): string {
    return join(__dirname, "..", "go", name);
}

/** The folder of a module's built programs. */
export function goPrograms(name: GoModuleName): string {
    return cacheEntry(name, [MODULES[name], BUILD_ENVIRONMENT, folderContents(sourceFolder(name))]);
}

/** The path of a built program, such as `goProgram("etcd-3.7", "etcdctl")`. It exists after `buildGoModule`. */
export function goProgram(name: GoModuleName, program: string): string {
    return join(goPrograms(name), program);
}

async function compile(name: GoModuleName, folder: string): Promise<void> {
    const { programs, versionStamp, dataFile }: GoModule = MODULES[name];
    const options = { cwd: sourceFolder(name), env: { ...BUILD_ENVIRONMENT, ...RARER_COLLECTIONS } };
    const go = async (...args: string[]): Promise<string> => (await runGo(args, options)).trim();

    const linkerFlags = ["-s", "-w"];
    if (versionStamp) {
        const version = await go("list", "-m", "-f", "{{.Version}}", versionStamp.module);
        linkerFlags.push("-X", `${versionStamp.variable}=${version}`);
    }
    for (const [program, mainPackage] of Object.entries(programs)) {
        const output = join(folder, program);
        await go("build", NO_DEBUG_INFORMATION, "-ldflags", linkerFlags.join(" "), "-o", output, mainPackage);
    }
    if (dataFile) {
        const source = await go("list", "-m", "-f", "{{.Dir}}", dataFile.module);
        await copyFile(join(source, dataFile.path), join(folder, dataFile.name));
    }
}

export function goModuleSteps(name: GoModuleName): Step[] {
    const build = buildStep(`compiling ${name}`, goPrograms(name), (folder) => compile(name, folder));
    return build.cached ? [build] : [...goCompilerSteps(), build];
}

export function buildGoModule(name: GoModuleName): Promise<void> {
    return runSteps(goModuleSteps(name));
}

/** The folder of a module's files, for the sake of those that are no Go. `release` is a path, an @ and a version. */
export async function goSource(release: string): Promise<string> {
    await runSteps(goCompilerSteps());
    const reply = await runGo(["mod", "download", "-json", release], { cwd: tmpdir(), env: BUILD_ENVIRONMENT });
    return (JSON.parse(reply) as { Dir: string }).Dir;
}
