import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { InitSqlSpec } from "../../agent/contract/mysql";
import { resolveOne } from "../lib/validation/parse";
import type { ChildScope } from "../model/scope";
import { createImmutableSecret } from "../workload/secrets";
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
export function createStatementsSecret(scope: ChildScope, { statements }: MysqlInitSqlArgs = {}): k8s.core.v1.Secret[] {
    if (!statements) return [];
    const checked = resolveOne("MysqlCluster", scope.prefix, "initSql", initSqlRule, pulumi.output({ statements }), {
        statements: [],
    });
    const stringData = checked.apply((given) =>
        Object.fromEntries(given.statements.map((text, index) => [String(index).padStart(4, "0"), text])),
    );
    return [createImmutableSecret(scope, secretNameOf, pulumi.secret(stringData))];
}
