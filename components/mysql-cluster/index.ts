import * as pulumi from "@pulumi/pulumi";
import { mysqlUrl, ports } from "../../agent/description";
import { optionalParts, type Outline } from "../cluster/blueprint";
import { createBudget } from "../cluster/budget";
import { commonSecrets, userSecretName } from "../cluster/certificates";
import { deployCluster } from "../cluster/deploy";
import { withName } from "../cluster/rules";
import { Guard } from "../guards/guard";
import { parse, resolve } from "../validation/parse";
import type { MysqlClusterArgs, MysqlDiscovery, MysqlUser } from "./args";
import { mysqlBlueprint } from "./blueprint";
import { createDiscovery } from "./discovery";
import { selectorLabels } from "./labels";
import { createPasswords, readRootPassword, withoutPasswords } from "./passwords";
import { maxMembers, mysqlDefaults, parser } from "./rules";
import { createClientServices, createHeadlessService, serviceNames, sharedServiceName } from "./services";
import { fixedSettings } from "./settings";

function outlineOf(name: string, args: MysqlClusterArgs, namespace: pulumi.Output<string>): Outline {
    const cluster = `${name}-mysql`;
    return {
        engine: "mysql",
        name: cluster,
        ownName: name,
        namespace,
        ...optionalParts(args, "mysql"),
        firstOrdinal: 0,
        maxReplicas: maxMembers,
        headlessService: args.headlessServiceName ?? sharedServiceName,
        selector: selectorLabels(name),
        secrets: commonSecrets(cluster, args.users),
    };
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
        const clean = parse(parser, name, withName(name, args));
        const guard = new Guard(
            parser,
            name,
            clean,
            { name: "mysql", defaults: mysqlDefaults },
            {
                headlessServiceName: [
                    "headlessServiceName",
                    (values) => values.headlessServiceName ?? sharedServiceName,
                ],
                ...Object.fromEntries(
                    Object.entries(fixedSettings).map(([setting, usual]) => [
                        `settings.${setting}`,
                        [
                            "settings",
                            (values) =>
                                ((values.settings?.[setting] ?? values.settings?.[`loose_${setting}`]) as
                                    string | undefined) ?? usual,
                        ],
                    ]),
                ),
            },
        );
        super("quorate:index:MysqlCluster", name, guard.inputs, guard.options(opts));
        const ownName = clean.name ?? name;
        const outline = outlineOf(ownName, clean, guard.namespaceOf(this));
        const { name: cluster, namespace } = outline;
        const blueprint = resolve(parser, name, withoutPasswords(clean)).apply((values) =>
            mysqlBlueprint(outline, values),
        );
        const serviceLabels = blueprint.apply(({ podLabels }) => podLabels);

        const home = {
            prefix: name,
            cluster,
            namespace,
            labels: blueprint.apply(({ labels }) => labels),
            parent: this,
        };
        const passwords = createPasswords(home, clean);
        // Half, rounded up, is a majority of any odd number. A single member must not block a drain for ever.
        const limit = blueprint.apply(({ settings }) =>
            settings.replicas > 1 ? { minAvailable: "50%" } : { maxUnavailable: 1 },
        );
        const { whenServing, job } = deployCluster(this, name, outline, blueprint, {
            beforeMembers: [createHeadlessService(this, name, outline, serviceLabels), passwords.secret],
            beforeUpdate: [
                ...createClientServices(this, name, outline, serviceLabels, clean),
                createBudget(this, name, outline, { name: cluster, labels: home.labels, limit }),
            ],
            rerunOn: [passwords.secret.metadata.apply((metadata) => metadata?.uid)],
        });

        guard.appliedBy(job);

        const services = serviceNames(cluster);
        this.host = whenServing(pulumi.interpolate`${services.primary}.${namespace}.svc`);
        this.readHost = whenServing(pulumi.interpolate`${services.replicas}.${namespace}.svc`);
        this.port = whenServing<number>(ports.mysql);
        this.rootPassword = whenServing(passwords.root ?? readRootPassword(home, clean.secretName ?? "", job));
        this.discovery = createDiscovery(this, name, clean, namespace);
        const users = Object.entries(passwords.users).map(([user, password]): [string, MysqlUser] => {
            const url = pulumi
                .all([password, this.host, clean.users?.[user]?.databases])
                .apply(([secret, host, databases]) => mysqlUrl(user, secret, host, databases?.[0]));
            return [
                user,
                {
                    secretName: whenServing(userSecretName(cluster, user)),
                    username: whenServing(user),
                    password: whenServing(password),
                    url,
                },
            ];
        });
        this.users = Object.fromEntries(users);
        const { host, readHost, port, rootPassword, discovery } = this;
        this.registerOutputs({
            host,
            readHost,
            port,
            rootPassword,
            users: this.users,
            discovery,
            applied: guard.applied,
        });
    }
}
