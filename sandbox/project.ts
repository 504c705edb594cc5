// A throwaway Pulumi project that uses the built package as a user's would, driven through the real CLI.
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type * as quorate from "quorate";
import { testEnvironment } from "./environment";
import { repository } from "./paths";

export interface Libraries {
    quorate: typeof quorate;
    k8s: typeof k8s;
    pulumi: typeof pulumi;
}

/** It is written to a file as text, so it can use nothing but its arguments. What it returns is the stack's outputs. */
export type Program<Input> = (libraries: Libraries, input: Input) => object | void;

export interface Result {
    ok: boolean;
    output: string;
}

export interface Running {
    result: Promise<Result>;
    /** All that it has printed so far. */
    output(): string;
    /** As a power cut would, with no chance to clean up. */
    kill(): void;
}

const oneComponent: Program<{ type: string; name: string; args: object }> = ({ quorate }, { type, name, args }) => {
    const Component = quorate[type as "EtcdCluster"];
    const fields = Object.entries(new Component(name, args)).filter(
        ([field, value]) => !/^(__|urn$)/.test(field) && value !== undefined,
    );
    return Object.fromEntries(fields);
};

export class Project {
    readonly directory = mkdtempSync(join(tmpdir(), "quorate-project-"));
    readonly env: Record<string, string | undefined> = {
        ...process.env,
        ...testEnvironment(),
        PULUMI_BACKEND_URL: `file://${this.directory}`,
    };
    /** Called with each command as it starts, and with what it prints. */
    onOutput: ((text: string) => void) | undefined;
    private created: Promise<string> | undefined;

    /** `quorate` is the folder of the package to use. With null, the project starts out empty. */
    constructor(quorate: string | null = repository) {
        if (quorate === null) return;
        const modules = join(this.directory, "node_modules");
        mkdirSync(modules);
        for (const name of readdirSync(join(repository, "node_modules")))
            symlinkSync(join(repository, "node_modules", name), join(modules, name));
        this.use(quorate).files({
            "package.json": '{ "main": "index.js" }',
            "Pulumi.yaml": "name: test\nruntime: { name: nodejs, options: { typescript: false } }\n",
        });
    }

    /** Moves to another build of the package. */
    use(quorate = repository): this {
        const link = join(this.directory, "node_modules", "quorate");
        rmSync(link, { force: true });
        symlinkSync(quorate, link);
        return this;
    }

    files(contents: Record<string, string>): this {
        for (const [name, content] of Object.entries(contents)) writeFileSync(join(this.directory, name), content);
        return this;
    }

    write<Input>(program: Program<Input>, input: Input): this {
        const libraries =
            '{ quorate: require("quorate"), k8s: require("@pulumi/kubernetes"), pulumi: require("@pulumi/pulumi") }';
        return this.files({
            "index.js": `module.exports = (${program.toString()})(${libraries}, ${JSON.stringify(input)}) ?? {};\n`,
        });
    }

    /** A program of one component, whose outputs are the stack's. */
    component(type: keyof typeof quorate, name: string, args: object): this {
        return this.write(oneComponent, { type, name, args });
    }

    /** One of the example stacks, in a namespace of its own. */
    example(stack: string, namespace: string): this {
        for (const entry of ["Pulumi.yaml", "tsconfig.json", "stacks"]) {
            cpSync(join(repository, entry), join(this.directory, entry), { recursive: true });
        }
        const config = readFileSync(join(repository, "stacks", `Pulumi.${stack}.yaml`), "utf8");
        writeFileSync(
            join(this.directory, "stacks", "Pulumi.test.yaml"),
            `${config}  quorate:namespace: ${namespace}\n`,
        );
        return this;
    }

    /** Done when first needed. A measurement does it beforehand. */
    async init(): Promise<void> {
        await (this.created ??= succeeded(this.spawn(["stack", "init", "test"]).result));
    }

    /** A command that takes no stack. */
    command(...args: string[]): Promise<string> {
        return succeeded(this.spawn(args).result);
    }

    async start(...args: string[]): Promise<Running> {
        await this.init();
        return this.spawn([...args, "--stack", "test"]);
    }

    async attempt(...args: string[]): Promise<Result> {
        return (await this.start(...args)).result;
    }

    run(...args: string[]): Promise<string> {
        return succeeded(this.attempt(...args));
    }

    startUp(...flags: string[]): Promise<Running> {
        return this.start("up", "--yes", "--skip-preview", ...flags);
    }

    async up(...flags: string[]): Promise<string> {
        return succeeded((await this.startUp(...flags)).result);
    }

    /** Kills the update, and takes away the lock that it leaves on the stack. */
    async killAndUnlock(update: Running): Promise<void> {
        update.kill();
        await update.result;
        await this.run("cancel", "--yes");
    }

    /** The output of an update that must fail. */
    async failingUp(...flags: string[]): Promise<string> {
        const { ok, output } = await (await this.startUp(...flags)).result;
        if (ok) throw new Error(`pulumi up should have failed:\n${output}`);
        return output;
    }

    destroy(): Promise<string> {
        return this.run("destroy", "--yes", "--skip-preview");
    }

    /** The output of a preview, or an update with no preview, that must be refused. */
    async refused(command: "preview" | "up"): Promise<string> {
        if (command === "up") return this.failingUp();
        const { ok, output } = await this.attempt("preview");
        if (ok) throw new Error(`pulumi preview should have failed:\n${output}`);
        return output;
    }

    async outputs<T>(): Promise<T> {
        return JSON.parse(await this.run("stack", "output", "--json", "--show-secrets")) as T;
    }

    /** Fails unless a preview is empty, both as it is and after a refresh. */
    async expectNoDiff(): Promise<void> {
        await this.run("preview", "--diff", "--expect-no-changes");
        await this.run("preview", "--diff", "--expect-no-changes", "--refresh");
    }

    remove(): void {
        rmSync(this.directory, { recursive: true, force: true });
    }

    private spawn(args: string[]): Running {
        // In a process group of its own, so that a kill takes the plugins too.
        const child = spawn("pulumi", [...args, "--non-interactive"], {
            cwd: this.directory,
            env: this.env,
            detached: true,
        });
        let output = "";
        this.onOutput?.(`$ pulumi ${args.join(" ")}`);
        for (const stream of [child.stdout, child.stderr])
            stream.setEncoding("utf8").on("data", (text: string) => {
                output += text;
                this.onOutput?.(text);
            });
        const result = new Promise<Result>((resolve, reject) => {
            child.on("error", reject).on("exit", (code) => {
                // A plugin that outlives a killed CLI would keep the pipes open.
                if (code === null) resolve({ ok: false, output });
            });
            child.on("close", (code) => resolve({ ok: code === 0, output }));
        });
        return { result, output: () => output, kill: () => void process.kill(-(child.pid ?? NaN), "SIGKILL") };
    }
}

async function succeeded(running: Promise<Result>): Promise<string> {
    const { ok, output } = await running;
    if (!ok) throw new Error(`pulumi failed:\n${output.slice(-6000)}`);
    return output;
}
