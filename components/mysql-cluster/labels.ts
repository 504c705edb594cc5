// The labels of the bitpoke (formerly presslabs) MySQL operator.
import type { Labels } from "../model/kubernetes";

export const serviceTypeLabel = "mysql.presslabs.org/service-type";

export const commonLabels: Labels = {
    "app.kubernetes.io/name": "mysql",
    "app.kubernetes.io/managed-by": "mysql.presslabs.org",
};

export const selectorLabels = (name: string): Labels => ({ ...commonLabels, "mysql.presslabs.org/cluster": name });

/** As upstream allows, the user's own labels may override the instance and the component. */
export function fullLabels(name: string, version: string, own: Labels = {}): Labels {
    return {
        "app.kubernetes.io/instance": name,
        "app.kubernetes.io/component": "database",
        "app.kubernetes.io/version": version,
        ...own,
        ...selectorLabels(name),
    };
}

export const reservedLabels = [...Object.keys(selectorLabels("")), serviceTypeLabel, "role", "healthy"];
