// What may not change once a cluster has served. Each refusal gives the safe way to the same end.
import * as pulumi from "@pulumi/pulumi";
import { type EngineName, quantityOf } from "../../agent/description";
import type { Problems } from "../validation/problems";

/** By the argument's path. An argument that is left out is the empty string. */
export type Fixed = Record<string, string>;

export interface Facts {
    fixed: Fixed;
    /** Major and minor. */
    version: string;
    size: string;
}

const byRestoring = "To get there, declare a second cluster with `restore`, and move the clients to it.";

const reasons: [RegExp, string][] = [
    [/^(name|namespace)$/, `That would be another, empty cluster. ${byRestoring}`],
    [
        /^backend$/,
        `The two cannot share members. To get there, restore a snapshot into a second cluster with restore.file.`,
    ],
    [/^storage\.className$/, `A volume cannot change its class. ${byRestoring}`],
    [
        /^settings\./,
        "It is fixed when the data is created. To get there, load a mysqldump into a second cluster with restore.file.",
    ],
    [
        /\.clusterIP$/,
        "The Service would be replaced under its clients. To get there, declare a second Service with that address.",
    ],
    [/^vitessCluster$/, `It is in the Services' selectors and in the root path. ${byRestoring}`],
    [/./, `The members know each other by it. ${byRestoring}`],
];

const isKnown = (value: unknown): value is string => typeof value === "string" && value !== pulumi.runtime.unknownValue;
const shown = (value: string): string => (value === "" ? "left out" : JSON.stringify(value));

export function checkFixed(applied: Fixed, wanted: Record<string, unknown>, problems: Problems): void {
    for (const [path, was] of Object.entries(applied)) {
        const value = wanted[path];
        if (!isKnown(value) || value === was) continue;
        const [, reason] = reasons.find(([pattern]) => pattern.test(path)) ?? [];
        problems.say(`${path} is ${shown(value)}, but it was ${shown(was)}, and cannot change. Set it back. ${reason}`);
    }
}

function checkVersion(engine: EngineName, was: string, value: string, problems: Problems): void {
    const [[oldMajor = 0, oldMinor = 0], [major = 0, minor = 0]] = [
        was.split(".").map(Number),
        value.split(".").map(Number),
    ];
    if (major < oldMajor || (major === oldMajor && minor < oldMinor)) {
        const way = "To go back, restore a backup from before the upgrade into a second cluster.";
        problems.add("version", value, `The cluster runs ${was}, and cannot be downgraded. Set it back. ${way}`);
    } else if (engine === "etcd" ? minor > oldMinor + 1 : major > oldMajor + 1) {
        const next = engine === "etcd" ? `${oldMajor}.${oldMinor + 1}` : `${oldMajor + 1}.x`;
        problems.add("version", value, `The cluster runs ${was}, and cannot skip a version. Update to ${next} first.`);
    }
}

export function checkChange(engine: EngineName, applied: Facts, wanted: Facts, problems: Problems): void {
    checkFixed(applied.fixed, wanted.fixed, problems);
    if (applied.version && wanted.version && isKnown(wanted.version))
        checkVersion(engine, applied.version, wanted.version, problems);
    if (isKnown(wanted.size) && (quantityOf(wanted.size) ?? 0) < (quantityOf(applied.size) ?? 0)) {
        problems.add(
            "storage.size",
            wanted.size,
            `The volumes have ${applied.size}, and cannot shrink. Set it back. ${byRestoring}`,
        );
    }
}
