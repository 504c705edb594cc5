import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { InitSqlSpec } from "../../agent/contract/mysql";
import { recreatedOnSync } from "../lib/argo-cd";
import { resolveOne } from "../lib/validation/parse";
import type { ChildScope } from "../model/scope";
import type { MysqlClusterArgs, MysqlInitSqlArgs } from "./args";
import { initSqlRule } from "./rules";

const secretNameOf = (cluster: string): string => `${cluster}-init-sql`;

/** The arguments that may reach the StatefulSet, where the statements could be read. An empty list stands for them. */
export function withoutStatements(args: MysqlClusterArgs): MysqlClusterArgs {
    return args.initSql?.statements ? { ...args, initSql: { ...args.initSql, statements: [] } } : args;
}

export function initSqlSpec(cluster: string, { statements, ...rest }: pulumi.Unwrap<MysqlInitSqlArgs>): InitSqlSpec {
    return { ...rest, statementsSecretName: statements && secretNameOf(cluster) };
}

/** A Secret, since statements that make accounts hold passwords. */
export function createStatementsSecret(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    { statements }: MysqlInitSqlArgs = {},
): k8s.core.v1.Secret[] {
    if (!statements) return [];
    const checked = resolveOne("MysqlCluster", prefix, "initSql", initSqlRule, pulumi.output({ statements }), {
        statements: [],
    });
    const stringData = checked.apply((given) =>
        Object.fromEntries(given.statements.map((text, index) => [String(index).padStart(4, "0"), text])),
    );
    const metadata = { name: secretNameOf(cluster), namespace, labels, annotations: recreatedOnSync };
    const options = { parent, protect: false, retainOnDelete: false };
    return [
        new k8s.core.v1.Secret(
            `${prefix}-init-sql`,
            { metadata, immutable: true, stringData: pulumi.secret(stringData) },
            options,
        ),
    ];
}
