import type * as pulumi from "@pulumi/pulumi";
import { suppliedSecrets } from "../../agent/contract/certificates";
import { mysqlDatabasePrivileges, mysqlPort, type MysqlSpec, type MysqlUserSpec } from "../../agent/contract/mysql";
import { rolePort } from "../../agent/contract/mysql-proxy";
import { memberName, passwordsSecretName } from "../../agent/contract/names";
import { bytesOf } from "../../agent/contract/quantity";
import { mysqlEngine } from "../engines/mysql";
import { withDefaultSettings } from "../engines/mysql/settings";
import { agentCertificates, memberCertificate, serverCertificate } from "../features/tls/certificates";
import { memberHosts, serviceHosts } from "../features/tls/hosts";
import { userSecretName } from "../features/tls/secrets";
import type { UnstampedSpec } from "../model/engine";
import type { ClusterLayout } from "../model/layout";
import { type Settings, withDefaults } from "../model/settings";
import type { WorkloadSpec } from "../model/workload";
import { allow } from "../pods/rbac";
import { commonSpec } from "../workload/spec";
import type { MysqlClusterArgs } from "./args";
import { discoverySpec } from "./discovery";
import { initSqlSpec } from "./init-sql";
import { fullLabels } from "./labels";
import { proxySpec } from "./proxy/spec";
import { replicationSpec, sourceUrl } from "./replicate-from";
import { serviceNames } from "./services";

type Values = pulumi.Unwrap<MysqlClusterArgs>;

export type MysqlWorkload = WorkloadSpec & { spec: UnstampedSpec<MysqlSpec> };

const readPrivileges = ["SELECT", "SHOW VIEW"];

function userSpecs(cluster: string, { users = {} }: Values): Record<string, MysqlUserSpec> {
    const specs = Object.entries(users).map(([name, user]): [string, MysqlUserSpec] => [
        name,
        {
            databases: user.databases ?? [],
            privileges: user.privileges ?? (user.readOnly ? readPrivileges : mysqlDatabasePrivileges),
            globalPrivileges: user.globalPrivileges,
            maxConnections: user.maxConnections,
            authenticationPlugin: user.authenticationPlugin,
            secretName: userSecretName(cluster, name),
            copies: user.secretNamespaces ?? [],
        },
    ]);
    return Object.fromEntries(specs);
}

function specOf(ownName: string, layout: ClusterLayout, values: Values, settings: Settings): UnstampedSpec<MysqlSpec> {
    const { name: cluster, headlessService } = layout;
    const { namespace } = settings;
    const services = serviceNames(cluster);
    const groupHosts = `*.${headlessService}.${namespace}`;
    const essential = [`${services.primary}.${namespace}.svc`, `${services.replicas}.${namespace}.svc`, groupHosts];
    const hosts = [
        "localhost",
        ...Object.values(services).flatMap((service) => serviceHosts(service, values)),
        groupHosts,
        ...memberHosts(headlessService, values),
    ];
    const usesNativePasswords = Object.values(values.users ?? {}).some(
        ({ authenticationPlugin }) => authenticationPlugin === "mysql_native_password",
    );
    const shared = commonSpec(layout, settings);
    const replicateFrom = values.replicateFrom && replicationSpec(values.replicateFrom);
    // A restored or copied cluster is not a new one.
    const initSql = (shared.restore ?? replicateFrom) ? undefined : values.initSql;
    const { retirePasswords, forcePromotion } = values.triggers ?? {};
    const proxy = proxySpec(cluster, values.proxy);
    return {
        ...shared,
        engine: "mysql",
        triggers: { ...shared.triggers, retirePasswords, forcePromotion },
        certificates: {
            ...agentCertificates(cluster, values),
            server: serverCertificate(
                memberCertificate(cluster, "server", values, "mysql server", hosts),
                values,
                essential,
            ),
            clients: [],
        },
        service: {
            host: `${services.primary}.${namespace}.svc`,
            port: mysqlPort,
            checkedHost: proxy && `${services.any}.${namespace}.svc`,
        },
        proxy,
        preferredLeader:
            values.preferredPrimary === undefined ? undefined : memberName(cluster, values.preferredPrimary),
        settings: withDefaultSettings(settings, {
            ...(usesNativePasswords && { mysql_native_password: "ON" }),
            ...(values.settings as Record<string, string> | undefined),
        }),
        maxLagSeconds: values.maxLagSeconds ?? 30,
        binlogSpaceBytes: values.binlogSpaceLimit === undefined ? undefined : bytesOf(values.binlogSpaceLimit),
        databases: values.databases ?? [],
        users: userSpecs(cluster, values),
        passwordsSecretName: passwordsSecretName(cluster),
        suppliedSecretName: values.secretName,
        discovery: discoverySpec(ownName, namespace, values.discovery),
        replicateFrom,
        initializes: (initSql ?? (shared.restore ? undefined : replicateFrom)) && true,
        initSql: initSql && initSqlSpec(cluster, initSql),
    };
}

/** `ownName` is the `name` argument, which the StatefulSet's name adds a suffix to. */
export function mysqlWorkload(ownName: string, layout: ClusterLayout, values: Values): MysqlWorkload {
    const settings = withDefaults(values, mysqlEngine);
    const spec = specOf(ownName, layout, values, settings);
    const { replicateFrom } = spec;
    const { scratchClassName, resources } = values.replicateFrom ?? {};
    const sourceUrls = replicateFrom ? [sourceUrl(replicateFrom)] : [];
    const read = [
        spec.passwordsSecretName,
        values.secretName,
        ...suppliedSecrets(spec.certificates),
        spec.discovery?.clientSecret?.name,
        replicateFrom?.source.credentialsSecretName,
        replicateFrom?.source.caSecretName,
    ];
    return {
        settings,
        spec,
        labels: settings.labels ?? {},
        podLabels: fullLabels(ownName, settings.version, settings.labels),
        readSecrets: read.filter((secret) => secret !== undefined),
        initialSources: {
            secrets: [spec.initSql?.statementsSecretName, spec.initSql?.secretName].filter(
                (name) => name !== undefined,
            ),
            configMaps: [spec.initSql?.configMapName].filter((name) => name !== undefined),
        },
        backupSecrets: [spec.passwordsSecretName],
        copy: replicateFrom && !replicateFrom.promote ? { scratchClassName, resources } : undefined,
        egressUrls: [...(spec.discovery?.endpoints ?? []), ...sourceUrls],
        jobEgressUrls: sourceUrls,
        memberRules: allow(["get", "patch", "delete"], "pods", spec.proxy?.pods ?? []),
        ownPorts: spec.proxy && [rolePort],
    };
}
