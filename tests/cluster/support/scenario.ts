import { randomBytes } from "node:crypto";
import { Kubectl } from "../../../sandbox/clients/kubectl";
import { addNamespace, removeNamespace } from "../../../sandbox/clients/namespaces";
import { contextKubeconfig, testEnvironment } from "../../../sandbox/environment";
import { Project } from "../../../sandbox/project";

/** False under `--context`, where there is nothing but the API server, and the cluster is somebody's own. */
export const inSandbox = contextKubeconfig === undefined;

const hasOwnSandbox = process.env.QUORATE_TEST_OWN_SANDBOX === "true";

export class Scenario {
    readonly namespace: string;
    readonly kubectl: Kubectl;
    readonly namespaces: string[] = [];
    readonly cleanups: (() => unknown)[] = [];

    constructor(slug: string) {
        this.namespace = `${slug}-${randomBytes(2).toString("hex")}`;
        this.kubectl = new Kubectl(this.namespace, testEnvironment());
    }

    /** A further namespace that goes with the scenario. */
    async addNamespace(name: string) {
        this.namespaces.push(name);
        await addNamespace(this.kubectl.in(name));
        return this.kubectl.in(name);
    }

    project(quorate?: string | null) {
        const project = new Project(quorate);
        this.atEnd(() => project.remove());
        return project;
    }

    /** Runs when the scenario ends, whether or not it passed, in reverse order. */
    atEnd(cleanup: () => unknown) {
        this.cleanups.unshift(cleanup);
    }

    async dump() {
        for (const namespace of this.namespaces) await dump(this.kubectl.in(namespace));
    }

    async end() {
        for (const cleanup of this.cleanups) await cleanup();
        // A sandbox of its own goes as a whole, and may have pods that no kubelet is left to remove.
        if (hasOwnSandbox) return;
        await Promise.all(this.namespaces.map((namespace) => removeNamespace(this.kubectl.in(namespace))));
    }
}

async function dump(kubectl: Kubectl) {
    const show = async (...args: string[]) => {
        const output = await kubectl.run(args).catch((error) => error.message);
        console.log(
            `--- kubectl -n ${kubectl.namespace} ${args.join(" ")}\n${output.replace(/^(.{400}).+$/gm, "$1...")}`,
        );
    };
    await show("get", "pods,pvc,jobs", "-o", "wide", "-L", "quorate/role");
    await show(
        "get",
        "events",
        "--sort-by=.lastTimestamp",
        "--field-selector=reason!=Pulled,reason!=Created,reason!=Started",
    );
    for (const pod of await kubectl.list<any>("pods").catch(() => [])) {
        await show(
            "logs",
            pod.metadata.name,
            "--all-containers",
            "--ignore-errors",
            "--request-timeout=10s",
            `--tail=${process.env.DUMP_LINES ?? 30}`,
        );
    }
}

/** Steps that share a namespace of their own and build on each other, so that the first failure ends them all. */
export function scenario(slug: string, title: string, define: (scenario: Scenario) => void) {
    describe(title, () => {
        const own = new Scenario(slug);
        let failed = false;
        before(() => own.addNamespace(own.namespace));
        beforeEach(() => {
            if (failed) throw new Error("An earlier step failed.");
        });
        afterEach(async function () {
            if (failed || this.currentTest?.state !== "failed") return;
            failed = true;
            console.log(this.currentTest.err?.stack);
            await own.dump();
        });
        after(() => own.end());
        define(own);
    });
}
