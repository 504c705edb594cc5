import * as pulumi from "@pulumi/pulumi";
import { mysqlPort, mysqlUrl } from "../../agent/contract/mysql";
import { mysqlEngine } from "../engines/mysql";
import { commonSecrets, userSecretName } from "../features/tls/secrets";
import { uidOf } from "../lib/children/waiting";
import { type Gate, gateOn } from "../lib/gate";
import { parse, resolve, withName } from "../lib/validation/parse";
import { type ClusterLayout, isOn, optionalParts } from "../model/layout";
import type { WorkloadSpec } from "../model/workload";
import { createBudget } from "../workload/budget";
import { deployCluster } from "../workload/deploy";
import { Guard } from "../workload/guards/guard";
import type { MysqlClusterArgs, MysqlDiscovery, MysqlUser } from "./args";
import { createDiscovery } from "./discovery";
import { fixedArguments } from "./fixed-arguments";
import { createStatementsSecret, withoutStatements } from "./init-sql";
import { selectorLabels } from "./labels";
import { createPasswords, type Passwords, readRootPassword, withoutPasswords } from "./passwords";
import { deployProxy } from "./proxy/deploy";
import { parser } from "./rules";
import { ClientServices, createHeadlessService, serviceNames, sharedServiceName } from "./services";
import { warnOfSettings } from "./warnings";
import { mysqlWorkload } from "./workload";

const suffix = "-mysql";

function layoutOf(name: string, args: MysqlClusterArgs, namespace: pulumi.Output<string>): ClusterLayout {
    const cluster = name + suffix;
    return {
        engine: mysqlEngine,
        name: cluster,
        backupName: name,
        namespace,
        ...optionalParts(args, mysqlEngine),
        ...(args.replicateFrom && !args.replicateFrom.promote && { restores: true }),
        firstOrdinal: 0,
        headlessService: args.headlessServiceName ?? sharedServiceName,
        selector: selectorLabels(name),
        secrets: commonSecrets(cluster, args.users),
    };
}

/** Half, rounded up, is a majority of any odd number. A single member must not block a drain for ever. */
const budgetLimit = ({ settings }: WorkloadSpec): { minAvailable: string } | { maxUnavailable: number } =>
    settings.replicas > 1 ? { minAvailable: "50%" } : { maxUnavailable: 1 };

function userOutputs(
    cluster: string,
    args: MysqlClusterArgs,
    passwords: Passwords,
    host: pulumi.Output<string>,
    whenServing: Gate,
): Record<string, MysqlUser> {
    const users = Object.entries(passwords.users).map(([user, password]): [string, MysqlUser] => [
        user,
        {
            secretName: whenServing(userSecretName(cluster, user)),
            username: whenServing(user),
            password: whenServing(password),
            url: pulumi
                .all([password, host, args.users?.[user]?.databases])
                .apply(([secret, primary, databases]) => mysqlUrl(user, secret, primary, databases?.[0])),
        },
    ]);
    return Object.fromEntries(users);
}

/** A MySQL group with one primary and automatic failover, with the Services and labels of the bitpoke operator. */
export class MysqlCluster extends pulumi.ComponentResource {
    /** The host that leads to the primary. */
    readonly host: pulumi.Output<string>;
    /** The host that leads to replicas that are caught up. A cluster of one member has none. */
    readonly readHost: pulumi.Output<string>;
    /** The port of both hosts. */
    readonly port: pulumi.Output<number>;
    /** Root's password, as a secret. */
    readonly rootPassword: pulumi.Output<string>;
    /** How to connect as each of the `users`. */
    readonly users: Record<string, MysqlUser>;
    /** Where the primary and the replicas are published, if `discovery` is on. */
    readonly discovery?: MysqlDiscovery;

    constructor(name: string, args: MysqlClusterArgs = {}, opts?: pulumi.ComponentResourceOptions) {
        const guarded = { fixedArguments, suffix };
        const guard = new Guard(parser, name, parse(parser, name, withName(name, args)), mysqlEngine, guarded);
        super("quorate:index:MysqlCluster", name, guard.inputs, guard.options(opts));
        const clean = guard.args;
        const ownName = clean.name ?? name;
        const layout = layoutOf(ownName, clean, guard.namespaceOf(this));
        const values = resolve(parser, name, withoutStatements(withoutPasswords(clean)));
        const workload = values.apply((given): WorkloadSpec => {
            const resolved = mysqlWorkload(ownName, layout, given);
            warnOfSettings(given.settings ?? {}, resolved, this);
            return resolved;
        });
        const { name: cluster, namespace } = layout;
        const { labels, podLabels } = workload;
        const scope = { prefix: name, cluster, namespace, labels, parent: this };

        const passwords = createPasswords(scope, clean);
        const clientServices = new ClientServices(this, name, layout, podLabels, clean);
        const proxied = isOn(clean.proxy);
        const { job, statefulSet } = deployCluster(this, name, layout, workload, {
            beforeMembers: [createHeadlessService(this, name, layout, podLabels), passwords.secret],
            beforeUpdate: [
                ...createStatementsSecret(scope, clean.initSql),
                clientServices.ofAllMembers(),
                ...(proxied ? [] : clientServices.direct()),
                createBudget(this, name, layout, { name: cluster, labels, limit: workload.apply(budgetLimit) }),
            ],
            rerunOn: [uidOf(passwords.secret)],
        });

        const proxyValues = values.apply(({ proxy = {} }) => proxy);
        const hosts = proxied
            ? clientServices.throughProxy(deployProxy(scope, layout, workload, proxyValues, job))
            : [];
        const whenServing = gateOn(statefulSet, job, ...hosts);

        const services = serviceNames(cluster);
        this.host = whenServing(pulumi.interpolate`${services.primary}.${namespace}.svc`);
        this.readHost = whenServing(pulumi.interpolate`${services.replicas}.${namespace}.svc`);
        this.port = whenServing<number>(mysqlPort);
        this.rootPassword = whenServing(passwords.root ?? readRootPassword(scope, clean.secretName ?? "", job));
        this.users = userOutputs(cluster, clean, passwords, this.host, whenServing);
        this.discovery = createDiscovery(this, name, clean, namespace);
        guard.protect(this);
        const { host, readHost, port, rootPassword, users, discovery } = this;
        this.registerOutputs({ host, readHost, port, rootPassword, users, discovery });
    }
}
