// The built `quorate` command, with nothing but a kubeconfig.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Status } from "../../../cli/status/types";
import { bin } from "../../../package.json";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { repository } from "../../../sandbox/paths";
import { waitFor } from "../../../sandbox/support/wait";
import type { Scenario } from "./scenario";

/** `status` judges how full a volume is, and one of the default class is as full as this machine's disk. */
export const ownVolumes = (className = "sized") => ({ storage: { className, size: "2Gi" } });

const groups = {
    statefulsets: "apps",
    jobs: "batch",
    cronjobs: "batch",
    leases: "coordination.k8s.io",
    endpointslices: "discovery.k8s.io",
};

/** What the manual says that the command needs. */
function documentedRules(command: string) {
    const [, section] = readFileSync(join(repository, "docs", "cli.md"), "utf8").split("## RBAC");
    const words = (text: string) => [...text.matchAll(/`(.+?)`/g)].map(([, word]) => word);
    const rows = [...section.matchAll(/^\| (.+?) +\| (`.+?) +\|$/gm)];
    const own = rows.filter(([, commands]) => commands === "Every command" || words(commands).includes(command));
    return own.flatMap(([, , needs]) =>
        needs.split("; ").flatMap((rule) => {
            const [verbs, resources] = rule.split(" on ").map(words);
            return resources.map((resource) => ({ apiGroups: [groups[resource] ?? ""], resources: [resource], verbs }));
        }),
    );
}

export class Quorate {
    private readonly folder: string;
    private readonly kubeconfigs = new Map<string, Promise<string>>();
    private readonly kubectl: Kubectl;

    constructor(private readonly scenario: Scenario) {
        this.kubectl = scenario.kubectl;
        this.folder = scenario.project(null).directory;
    }

    /** Of an account that has just the Role which the manual gives for that command. */
    private async kubeconfigFor(command: string): Promise<string> {
        const { kubectl } = this;
        const [name, apiVersion] = [`may-${command}`, "rbac.authorization.k8s.io/v1"];
        await kubectl.run(["create", "serviceaccount", name]);
        await kubectl.apply({ apiVersion, kind: "Role", metadata: { name }, rules: documentedRules(command) });
        await kubectl.run([
            "create",
            "rolebinding",
            name,
            `--role=${name}`,
            `--serviceaccount=${kubectl.namespace}:${name}`,
        ]);
        const config = JSON.parse(await kubectl.run(["config", "view", "--minify", "--flatten", "-o", "json"]));
        config.users[0].user = { token: (await kubectl.run(["create", "token", name])).trim() };
        config.contexts[0].context.namespace = kubectl.namespace;
        writeFileSync(join(this.folder, name), JSON.stringify(config));
        return join(this.folder, name);
    }

    /** `role` is the command whose Role it has, by default its own. With `terminal`, it runs under one. */
    async start(args: string[], { role = args[0], terminal = false } = {}) {
        if (role !== "admin" && !this.kubeconfigs.has(role)) this.kubeconfigs.set(role, this.kubeconfigFor(role));
        const env = {
            KUBECONFIG: role === "admin" ? this.kubectl.env.KUBECONFIG : await this.kubeconfigs.get(role),
            PATH: process.env.PATH,
            TERM: "dumb",
        };
        const command = [process.execPath, join(repository, bin.quorate), ...args];
        const [program, ...rest] = terminal
            ? ["script", "--quiet", "--return", "--command", command.join(" "), "/dev/null"]
            : command;
        const child = spawn(program, rest, { env, cwd: this.folder });
        const [began, seen] = [performance.now(), { stdout: "", stderr: "" }];
        for (const name of ["stdout", "stderr"])
            child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
        child.stdin.on("error", () => undefined);
        this.scenario.atEnd(() => child.kill());
        const result = new Promise<typeof seen & { code: number; seconds: number }>((resolve) =>
            child.on("close", (code) => resolve({ ...seen, code, seconds: (performance.now() - began) / 1000 })),
        );
        const prints = (expected: RegExp, seconds = 30) =>
            waitFor(`quorate to print ${expected}`, seconds, async () => {
                assert.match(seen.stdout + seen.stderr, expected);
                return true;
            });
        return { child, result, prints };
    }

    async attempt(args: string[], { input = "", role = args[0] } = {}) {
        const { child, result } = await this.start(args, { role });
        child.stdin.end(input);
        return result;
    }

    async run(...args: string[]): Promise<string> {
        const { code, stdout, stderr, seconds } = await this.attempt(args);
        assert.equal(code, 0, stdout + stderr);
        if (!["shell", "logs"].includes(args[0]))
            console.log(`      quorate ${args.join(" ")}: ${seconds.toFixed(1)} s`);
        return stdout.trim();
    }

    async refuses(args: string[], why: RegExp, role = args[0]) {
        const { code, stdout, stderr } = await this.attempt(args, { role });
        assert.match(stderr, why);
        assert.deepEqual([code, stdout], [1, ""]);
    }

    async status(name: string): Promise<Status & { code: number }> {
        const { code, stdout, stderr } = await this.attempt(["status", name, "--json"]);
        assert.notEqual(code, 1, stderr);
        return { ...JSON.parse(stdout), code };
    }

    /** Waits for that verdict, and prints the screen that a person would get. */
    async becomes(name: string, health: Status["health"], seconds = 60) {
        let status: Status & { code: number };
        await waitFor(`${name} to be ${health}`, seconds, async () => {
            status = await this.status(name);
            assert.equal(status.health, health, JSON.stringify(status.problems));
            return true;
        });
        const screen = await this.attempt(["status", name]);
        console.log(`${screen.stdout}(in ${screen.seconds.toFixed(1)} s)`.replace(/^/gm, "      "));
        return status;
    }

    path(file: string) {
        return join(this.folder, file);
    }
}
