// Other projects' real CustomResourceDefinitions. Their controllers do not run.
import { join } from "node:path";
import { waitFor } from "../support/wait";
import { goSource } from "../tools/go";
import type { Kubectl } from "./kubectl";

const projects = {
    "prometheus-operator": {
        release: "github.com/prometheus-operator/prometheus-operator@v0.92.1",
        files: ["podmonitors", "prometheusrules"].map(
            (kind) => `example/prometheus-operator-crd/monitoring.coreos.com_${kind}.yaml`,
        ),
    },
    "cert-manager": {
        release: "github.com/cert-manager/cert-manager@v1.21.3",
        files: ["deploy/crds/cert-manager.io_certificates.yaml"],
    },
};

export async function applyDefinitions(kubectl: Kubectl, project: keyof typeof projects): Promise<void> {
    const source = await goSource(projects[project].release);
    const files = projects[project].files.map((file) => join(source, file));
    await kubectl.run(["apply", "--server-side", ...files.flatMap((file) => ["-f", file])]);
    // `kubectl wait` fails on a new definition whose conditions are still null.
    const established = `jsonpath={.status.conditions[?(@.type=="Established")].status}`;
    for (const file of files) {
        await waitFor(
            `${file} to be established`,
            30,
            async () => (await kubectl.run(["get", "-f", file, "-o", established])).trim() === "True",
        );
    }
}
