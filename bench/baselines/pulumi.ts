import type { Program } from "../../sandbox/project";
import { secondsOf, type Work } from "../rig";

const oneConfigMap: Program<{ namespace: string; value: string }> = ({ k8s }, { namespace, value }) => {
    new k8s.core.v1.ConfigMap("one", { metadata: { namespace, labels: { value } } });
};

export const pulumiAloneName = "an up of one ConfigMap";

export const pulumiAlone: Work<number> = async ({ namespace }, project) => {
    await project.write(oneConfigMap, { namespace, value: "first" }).up();
    return secondsOf(() => project.write(oneConfigMap, { namespace, value: "second" }).up());
};
