// `npm run bench -- NAME --profile`: all that Pulumi, the kubelets and the containers did in a namespace, in order of time.
import type { Pod } from "kubernetes-types/core/v1";
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { statusesOf } from "../agent/core/kubernetes/pods";
import type { Kubectl } from "../sandbox/clients/kubectl";
import { isReady } from "../sandbox/clients/members";
import { WORKERS } from "../sandbox/node/addresses";
import { state } from "../sandbox/paths";
import type { Project } from "../sandbox/project";

function describe(pod: Pod): string {
    const containers = statusesOf(pod).flatMap(({ name, state: now }) =>
        now?.running ? [`${name} runs`] : now?.terminated ? [`${name} ended`] : [],
    );
    const { deletionTimestamp, labels: { role } = {} } = pod.metadata ?? {};
    const phase = deletionTimestamp ? "terminating" : isReady(pod) ? "ready" : pod.status?.phase;
    return [pod.spec?.nodeName ?? "unscheduled", phase, role, ...containers].filter(Boolean).join(", ");
}

export class Timeline {
    private readonly entries: { at: number; source: string; text: string }[] = [];
    /** The containers' logs are held open, since the kubelet deletes them with their pod. */
    private readonly logs = new Map<string, { source: string; descriptor: number }>();
    private readonly timer = setInterval(() => this.openLogs(), 500);
    private readonly watch: ChildProcess;

    constructor(
        private readonly kubectl: Kubectl,
        project: Project,
    ) {
        project.onOutput = (text) => text.split("\n").forEach((line) => this.add("pulumi", line.trim()));
        const path = `/api/v1/namespaces/${kubectl.namespace}/pods?watch=true&resourceVersion=0`;
        const [program = "", ...args] = kubectl.command(["get", "--raw", path]);
        const watch = (this.watch = spawn(program, args, { env: { ...process.env, ...kubectl.env } }));
        const last = new Map<string, string>();
        createInterface(watch.stdout).on("line", (line) => {
            const { type, object } = JSON.parse(line) as { type: string; object: Pod };
            const [name, text] = [object.metadata?.name ?? "", type === "DELETED" ? "gone" : describe(object)];
            if (last.get(name) !== text) this.add(name, text);
            last.set(name, text);
        });
    }

    add(source: string, text: string, at = Date.now()): void {
        if (/\w/.test(text)) this.entries.push({ at, source, text });
    }

    end(): string {
        clearInterval(this.timer);
        this.watch.kill();
        this.openLogs();
        for (const { source, descriptor } of this.logs.values()) {
            for (const [, time = "", text = ""] of readFileSync(descriptor, "utf8").matchAll(/^(\S+) \w+ F (.*)$/gm))
                this.add(source, text.replace(/^\d{4}-\S+Z /, ""), Date.parse(time));
            closeSync(descriptor);
        }
        const sorted = this.entries.toSorted((a, b) => a.at - b.at);
        const seconds = (at: number): string => ((at - (sorted[0]?.at ?? at)) / 1000).toFixed(2).padStart(7);
        return sorted.map(({ at, source, text }) => `${seconds(at)}  ${source}: ${text}`).join("\n");
    }

    private openLogs(): void {
        const list = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
        for (const pods of WORKERS.map((worker) => join(state.logs, worker, "pods")))
            for (const pod of list(pods).filter((name) => name.startsWith(`${this.kubectl.namespace}_`)))
                for (const container of list(join(pods, pod)))
                    for (const file of list(join(pods, pod, container))) {
                        const [path, source] = [join(pods, pod, container, file), `${pod.split("_")[1]}/${container}`];
                        if (!this.logs.has(path)) this.logs.set(path, { source, descriptor: openSync(path, "r") });
                    }
    }
}
