import type { Rule } from "../lib/validation/rules";

/** Which versions of a server Quorate runs, and how a cluster may move between them. */
export interface VersionPolicy {
    /** A minor version. It never changes, so that upgrading the package never upgrades a cluster. */
    default: string;
    /** The patch release that each supported minor version stands for. */
    releases: Record<string, string>;
    /** Whether a full release is allowed although `releases` lacks its minor version. */
    acceptsUnpinned?(minor: string): boolean;
    imageOf(release: string): string;
    /** The version that an upgrade must pass through first, if it cannot be made in one step. */
    requiredStep(from: MinorVersion, to: MinorVersion): string | undefined;
}

export interface MinorVersion {
    major: number;
    minor: number;
}

export const minorOf = (version: string): string => version.split(".", 2).join(".");

export function parseVersion(version: string): MinorVersion {
    const [major = 0, minor = 0] = version.split(".").map(Number);
    return { major, minor };
}

/** By major and minor alone. */
export function isEarlier(version: string, than: string): boolean {
    const [own, other] = [parseVersion(version), parseVersion(than)];
    return own.major < other.major || (own.major === other.major && own.minor < other.minor);
}

/** Takes "3.7", "v3.7.5" and the YAML number 3.7. */
export function versionRule(policy: VersionPolicy): Rule {
    const { releases } = policy;
    return (value, path, problems) => {
        const [, version = "", patch] = /^\s*v?(\d+\.\d+(\.\d+)?)\s*$/i.exec(String(value)) ?? [];
        if (minorOf(version) in releases || (patch && policy.acceptsUnpinned?.(minorOf(version)))) return version;
        return problems.add(
            path,
            value,
            `Use ${Object.keys(releases).join(" or ")}, or a full release such as ${Object.values(releases)[0]}.`,
        );
    };
}
