// What the stores of every cloud have in common.
import type { CloudSpec } from "../../../../agent/contract/stores/cloud";
import * as kubernetes from "../../../lib/validation/kubernetes";
import { input, type Rule } from "../../../lib/validation/rules";
import { folderPath } from "./paths";
import type { StoreAccess } from "./store";

/** The message hides all before an @ and after a ?, since a URL that is refused may hold a password or a token. */
const endpointLike =
    (example: string): Rule =>
    (value, path, problems) =>
        /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(String(value)) && URL.canParse(String(value))
            ? String(value).replace(/\/+$/, "")
            : problems.add(
                  path,
                  String(value)
                      .replace(/^(\w+:\/\/)?.*@/s, "$1(hidden)@")
                      .replace(/\?.+/s, "?(hidden)"),
                  `Give a URL with no credentials, such as ${example}.`,
              );

type CloudValues = Partial<CloudSpec> & { serviceAccountAnnotations?: Record<string, string> };

export const cloudFields = (exampleEndpoint: string): Record<keyof CloudValues, Rule> => ({
    prefix: input(folderPath),
    endpoint: input(endpointLike(exampleEndpoint)),
    credentialsSecretName: input(kubernetes.objectName),
    caSecretName: input(kubernetes.objectName),
    serviceAccountAnnotations: kubernetes.annotations,
});

export function cloudAccess(values: CloudValues): Pick<StoreAccess, "secrets" | "serviceAccountAnnotations"> {
    const { credentialsSecretName, caSecretName, serviceAccountAnnotations = {} } = values;
    return {
        secrets: [credentialsSecretName, caSecretName].filter((name) => name !== undefined),
        serviceAccountAnnotations,
    };
}
