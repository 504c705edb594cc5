// `replicateFrom`: its rules, and what it adds to the workload.
import type * as pulumi from "@pulumi/pulumi";
import { isIP } from "node:net";
import { mysqlPort } from "../../agent/contract/mysql";
import { addressOf, type ReplicationSpec } from "../../agent/contract/replication";
import { mysqlEngine } from "../engines/mysql";
import { domainName, hostAddress } from "../lib/validation/addresses";
import * as kubernetes from "../lib/validation/kubernetes";
import { Problems } from "../lib/validation/problems";
import { boolean, childPath, input, integer, known, object, type Rule } from "../lib/validation/rules";
import { resourcesRule } from "../model/resources";
import type { MysqlClusterArgs, MysqlReplicateFromArgs } from "./args";

const host: Rule = (value, path, problems) => {
    const given = typeof value === "string" ? value.trim().replace(/^\[(.*)\]$/, "$1") : "";
    if (isIP(given)) return hostAddress(given, path, problems);
    const name = domainName(given, path, new Problems(""));
    if (typeof name === "string" && name !== "localhost") return name;
    const fix =
        "Give a host name or an IP address that the pods can reach, with no scheme or port, such as old-mysql.db.svc.";
    // A URL may hold a password.
    return given.includes("@") ? problems.say(`${path} has a user in it. ${fix}`) : problems.add(path, value, fix);
};

export const replicateFromRule = object<MysqlReplicateFromArgs>({
    host: input(host),
    port: input(integer(1, 65_535)),
    credentialsSecretName: input(kubernetes.objectName),
    caSecretName: input(kubernetes.objectName),
    promote: boolean,
    scratchClassName: input(kubernetes.objectName),
    resources: resourcesRule(mysqlEngine.backup.serverToolsLeastMemory),
});

export function checkReplicateFrom({ replicateFrom, restore, settings }: MysqlClusterArgs, problems: Problems): void {
    if (!replicateFrom) return;
    const required = {
        host: "Give the source's host name or address.",
        credentialsSecretName: "Name a Secret with the username and password of an account at the source.",
    };
    for (const [field, fix] of Object.entries(required)) {
        const path = `replicateFrom.${field}`;
        if (replicateFrom[field as keyof typeof required] === undefined && !problems.concerns(path))
            problems.say(`${path} is missing. ${fix}`);
    }
    for (const [name, value] of Object.entries(known(settings) ?? {})) {
        const fix = "With replicateFrom, only the agent may start replication. Remove it.";
        if (/skip_(replica|slave)_start$/.test(name)) problems.add(childPath("settings", name), value, fix);
    }
    if (restore?.into !== undefined) {
        const fix =
            "A cluster with replicateFrom takes no writes. Restore at the source, or remove replicateFrom after the promotion.";
        return void problems.add("restore.into", restore.into, fix);
    }
    for (const field of ["databases", "tables"] as const) {
        const fix = "A cluster with replicateFrom needs all of its source's data. Remove it.";
        if (restore?.[field]) problems.add(`restore.${field}`, restore[field], fix);
    }
    for (const field of ["scratchClassName", "resources"] as const) {
        const fix = `With restore, nothing is copied from the source. Give it as restore.${field}.`;
        if (restore && replicateFrom[field]) problems.add(`replicateFrom.${field}`, replicateFrom[field], fix);
    }
}

export function replicationSpec(given: pulumi.Unwrap<MysqlReplicateFromArgs>): ReplicationSpec {
    const { port = mysqlPort, credentialsSecretName, caSecretName } = given;
    return {
        source: { host: given.host, port, credentialsSecretName, caSecretName },
        promote: given.promote || undefined,
    };
}

/** For a network policy. */
export const sourceUrl = ({ source }: ReplicationSpec): string => `mysql://${addressOf(source)}`;
