import type * as pulumi from "@pulumi/pulumi";
import { posix } from "node:path";
import {
    containerNames,
    memberName,
    mysqlDatabasePrivileges,
    type MysqlDescription,
    type MysqlUserPlan,
    paths,
    ports,
    suppliedSecrets,
} from "../../agent/description";
import { type Blueprint, type Outline, type Settings, sharedDescription, withDefaults } from "../cluster/blueprint";
import {
    agentCertificates,
    memberCertificate,
    memberHosts,
    serverCertificate,
    serviceHosts,
    userSecretName,
} from "../cluster/certificates";
import { agentReadiness, serverContainer } from "../cluster/member-pod";
import type { MysqlClusterArgs } from "./args";
import { discoveryPlan } from "./discovery";
import { fullLabels } from "./labels";
import { passwordsSecretName } from "./passwords";
import { mysqlDefaults } from "./rules";
import { serviceNames } from "./services";
import { defaultSettings } from "./settings";

type Values = pulumi.Unwrap<MysqlClusterArgs>;

/** The stock image's `mysql` user. The agent runs as it too, which is how mysqld knows the agent. */
const mysqlUserId = 999;
const readPrivileges = ["SELECT", "SHOW VIEW"];

function userPlans(cluster: string, { users = {} }: Values): Record<string, MysqlUserPlan> {
    const plans = Object.entries(users).map(([name, user]): [string, MysqlUserPlan] => [
        name,
        {
            databases: user.databases ?? [],
            privileges: user.privileges ?? (user.readOnly ? readPrivileges : mysqlDatabasePrivileges),
            secretName: userSecretName(cluster, name),
            copies: user.secretNamespaces ?? [],
        },
    ]);
    return Object.fromEntries(plans);
}

function describe(outline: Outline, values: Values, settings: Settings): Omit<MysqlDescription, "revision"> {
    const { name: cluster, ownName, headlessService } = outline;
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
    const shared = sharedDescription(outline, settings);
    return {
        ...shared,
        engine: "mysql",
        triggers: { ...shared.triggers, retirePasswords: values.triggers?.retirePasswords },
        certificates: {
            ...agentCertificates(cluster, values),
            server: serverCertificate(
                memberCertificate(cluster, "server", values, "mysql server", hosts),
                values,
                essential,
            ),
            clients: [],
        },
        service: { host: `${services.primary}.${namespace}.svc`, port: ports.mysql },
        preferredLeader:
            values.preferredPrimary === undefined ? undefined : memberName(cluster, values.preferredPrimary),
        settings: { ...defaultSettings(settings), ...(values.settings as Record<string, string> | undefined) },
        maxLagSeconds: values.maxLagSeconds ?? 30,
        databases: values.databases ?? [],
        users: userPlans(cluster, values),
        passwordsSecretName: passwordsSecretName(cluster),
        suppliedSecretName: values.secretName,
        discovery: discoveryPlan(ownName, namespace, values.discovery),
    };
}

export function mysqlBlueprint(outline: Outline, values: Values): Blueprint {
    const settings = withDefaults(values, mysqlDefaults);
    const description = describe(outline, values, settings);
    const socketMount = { name: "quorate-socket", mountPath: posix.dirname(paths.mysqlSocket) };
    const mounts = [socketMount, { name: "quorate-tmp", mountPath: "/tmp" }];
    const mysqld = (optionFile: string): string[] => ["mysqld", `--defaults-file=${optionFile}`];
    const server = {
        name: "mysql",
        command: mysqld(paths.mysqlConfig),
        ports: [{ name: "mysql", containerPort: ports.mysql }],
        // There is no liveness probe, which could kill a recovery or a clone. The agent restarts a mysqld that hangs.
        readinessProbe: agentReadiness,
    };
    const initialize = { name: containerNames.initialize, command: mysqld(paths.mysqlInitializeConfig) };
    const read = [
        description.passwordsSecretName,
        values.secretName,
        ...suppliedSecrets(description.certificates),
        description.discovery?.clientSecret?.name,
    ];
    return {
        settings,
        description,
        labels: settings.labels ?? {},
        podLabels: fullLabels(outline.ownName, settings.version, settings.labels),
        readSecrets: read.filter((secret) => secret !== undefined),
        backupSecrets: [description.passwordsSecretName],
        reaches: description.discovery?.endpoints ?? [],
        userId: mysqlUserId,
        // Flushing a large buffer pool takes minutes, and a kill would only move that time to the next start.
        gracePeriodSeconds: 300,
        server: serverContainer("mysql", settings, server, mounts),
        initContainers: [serverContainer("mysql", settings, initialize, mounts)],
        sidecars: [],
        volumes: [
            { name: socketMount.name, emptyDir: { medium: "Memory" } },
            { name: "quorate-tmp", emptyDir: {} },
        ],
        agentMounts: [socketMount],
    };
}
