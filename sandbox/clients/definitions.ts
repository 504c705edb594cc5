// Other projects' real CustomResourceDefinitions. Their controllers do not run.
import { join } from "node:path";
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
    const files = projects[project].files.flatMap((file) => ["-f", join(source, file)]);
    await kubectl.run(["apply", "--server-side", ...files]);
    await kubectl.run(["wait", "--for=condition=Established", ...files]);
}
