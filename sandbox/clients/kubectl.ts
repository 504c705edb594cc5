import type { Pod, Secret } from "kubernetes-types/core/v1";
import { run } from "../support/run";

/** kubectl on one namespace of one cluster. */
export class Kubectl {
    constructor(
        readonly namespace: string,
        readonly env: Record<string, string>,
        private readonly flags: string[] = [],
    ) {}

    in(namespace: string): Kubectl {
        return new Kubectl(namespace, this.env, this.flags);
    }

    /** The whole command line, to be run with `env`. */
    command(args: string[]): string[] {
        // Through env, so that the program is looked for on the PATH that is given.
        return ["env", "kubectl", ...this.flags, "--namespace", this.namespace, ...args];
    }

    run(args: string[], input?: string): Promise<string> {
        return run(this.command(args), { env: this.env, input });
    }

    async get<T>(kind: string, name: string): Promise<T> {
        return JSON.parse(await this.run(["get", kind, name, "-o", "json"])) as T;
    }

    async list<T>(kind: string, selector = ""): Promise<T[]> {
        return (JSON.parse(await this.run(["get", kind, "-l", selector, "-o", "json"])) as { items: T[] }).items;
    }

    async apply(object: object): Promise<void> {
        await this.run(["apply", "--server-side", "--force-conflicts", "-f", "-"], JSON.stringify(object));
    }

    exec(pod: string, command: string[], input?: string): Promise<string> {
        return this.run(["exec", ...(input === undefined ? [] : ["-i"]), pod, "--", ...command], input);
    }

    async secret(name: string): Promise<Record<string, string>> {
        const { data = {} } = await this.get<Secret>("secret", name);
        return Object.fromEntries(
            Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]),
        );
    }

    pod(name: string): Promise<Pod> {
        return this.get("pod", name);
    }
}
