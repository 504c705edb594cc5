// Rules for the names and values that Kubernetes restricts.
import { quantityOf } from "../../../agent/contract/quantity";
import { input, map, matching, type Rule, text } from "./rules";

const dnsLabel = "[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?";
const subdomain = `(?=[^/]{1,253}(?:/|$))${dnsLabel}(?:\\.${dnsLabel})*`;
const labelText = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";

export const namespaceName = matching(
    new RegExp(`^${dnsLabel}$`),
    "Use at most 63 lower-case letters, digits and hyphens, with no hyphen first or last.",
);

export const objectName = matching(
    new RegExp(`^${subdomain}$`),
    "Use lower-case letters, digits, hyphens and dots, with a letter or digit first and last.",
);

/** A name from which Services and host names are made. */
export function serviceName(maxLength = 63): Rule {
    return matching(
        new RegExp(`^(?=.{1,${maxLength}}$)[a-z](?:[a-z0-9-]*[a-z0-9])?$`),
        `Set it to at most ${maxLength} lower-case letters, digits and hyphens, with a letter first and no hyphen last.`,
    );
}

const qualifiedKey = matching(
    new RegExp(`^(?:${subdomain}/)?${labelText}$`),
    "Use at most 63 letters, digits, hyphens, underscores and dots, with an optional prefix such as example.com/.",
);

export const labelValue = matching(
    new RegExp(`^(?:${labelText})?$`),
    "Use at most 63 letters, digits, hyphens, underscores and dots, with a letter or digit first and last.",
);

export const labels = input(map(qualifiedKey, () => input(labelValue)));
export const annotations = input(map(qualifiedKey, () => input(text)));

export const image = matching(/^[\w][\w.:/@-]*$/, "Give an image reference such as registry.example.com/name:tag.");

export const quantity: Rule = (value, path, problems) => {
    const clean = (text(value, path, problems) as string | undefined)?.trim();
    if (clean === undefined || quantityOf(clean) !== undefined) return clean;
    return problems.add(path, value, "Give a Kubernetes quantity such as 500m, 2 or 512Mi.");
};

/** Space on a disk. Disks are sold in binary units, so 10G, 10GB and 10GiB all mean 10Gi. */
export const byteSize: Rule = (value, path, problems) => {
    const [, number, unit] = /^\s*(\d+(?:\.\d+)?)\s*([MGTP])i?B?\s*$/i.exec(String(value)) ?? [];
    const size = number && unit ? `${number}${unit.toUpperCase()}i` : "";
    return quantityOf(size) === undefined
        ? problems.add(path, value, "Give a size with its unit, such as 20Gi.")
        : size;
};

export const volumeSize: Rule = (value, path, problems) => {
    const size = byteSize(value, path, problems) as string | undefined;
    return size === undefined || (quantityOf(size) ?? 0) >= 2 ** 30
        ? size
        : problems.add(path, value, "Give at least 1Gi, since the server's own logs take hundreds of megabytes.");
};

export const mountPath: Rule = (value, path, problems) => {
    const clean = matching(/^\/[^\0]*$/, "Give an absolute path.")(value, path, problems) as string | undefined;
    return clean?.replace(/(?<=.)\/+$/, "");
};
