// What a component tells the agent, and where the agent answers. Both sides import it.
// A running agent reads descriptions from newer releases during an upgrade, so fields are added and never changed.

export const annotations = {
    /** On the StatefulSet: the description, as JSON. */
    description: "quorate/description",
    /** On a pod: what its member is doing, or waiting for. */
    state: "quorate/state",
    /** On a claim: what its volume holds, and a copy of the cluster's record. */
    volume: "quorate/volume",
    /** On a TLS Secret: when its certificate expires. */
    expires: "quorate/expires",
} as const;

export const roleLabel = "quorate/role";

export const ports = {
    probes: 9780,
    agent: 9781,
    etcdClient: 2379,
    etcdPeer: 2380,
    etcdMetrics: 2381,
    mysql: 3306,
} as const;

/** Where each engine's sidecar serves metrics. MySQL's is the port of the bitpoke operator's exporter. */
export const metricsPorts = { etcd: 9782, mysql: 9125 } as const;

export const probePaths = { alive: "/alive", ready: "/ready", stop: "/stop" } as const;

export const paths = {
    /** A memory volume that the agent fills and the server reads. */
    run: "/run/quorate",
    hosts: "/run/quorate/hosts",
    volume: { etcd: "/var/lib/etcd", mysql: "/var/lib/mysql" },
    etcdConfig: "/run/quorate/etcd.json",
    mysqlConfig: "/run/quorate/my.cnf",
    mysqlInitializeConfig: "/run/quorate/initialize.cnf",
    mysqlSocket: "/var/run/mysqld/mysqld.sock",
    /** In a Job: a backup store's claim, and room for a copy of the data. */
    store: "/mnt/store",
    scratch: "/mnt/scratch",
} as const;

/** Where a Job keeps a copy of Node, with which the agent runs inside the server's image. */
export const toolbox = {
    directory: "/opt/quorate-node",
    loader: "/opt/quorate-node/ld.so",
    node: "/opt/quorate-node/node",
} as const;

export const containerNames = { prepare: "prepare", sidecar: "agent", initialize: "initialize" } as const;

export const bundleFile = "agent.js.br";

/** The name in the certificate by which a cluster's agents know each other. It never resolves. */
export const agentIdentity = "agent.quorate.invalid";

export const mysqlAccounts = { agent: "quorate_agent", replication: "quorate_replication" } as const;

export const passwordsKey = "passwords.json";

export type EngineName = "etcd" | "mysql";
export type BundleName = EngineName | "kubernetes-cluster";

export type Command =
    | "prepare"
    | "sidecar"
    | "apply"
    | "certify"
    | "await-operator"
    | "install-toolbox"
    | "back-up"
    | "check-store"
    | "ship-logs";

export const stateName = (cluster: string): string => `${cluster}-state`;
export const leaseName = (cluster: string): string => `${cluster}-disruption`;
export const memberName = (cluster: string, ordinal: number): string => `${cluster}-${ordinal}`;
export const claimName = (member: string): string => `data-${member}`;

export function memberNames(cluster: string, firstOrdinal: number, count: number): string[] {
    return Array.from({ length: count }, (_, index) => memberName(cluster, firstOrdinal + index));
}

/** The last value of `progress` in the state ConfigMap, whether the update succeeded or not. */
export const finishedProgress = (update: string): string => `finished-${update}`;

/** The keys of a Secret that hold a certificate, its key, and the authorities to trust. */
export interface CertificateKeys {
    certificate: string;
    key: string;
    authorities: string;
}

/** A `kubernetes.io/tls` Secret that someone else keeps current. */
export interface CertificateSource {
    secretName: string;
    /** The argument to blame for a flaw in it. */
    argument: string;
    /** What its certificate must be valid for. */
    hosts: string[];
    commonName?: string;
    /** Whether an issuer fills it on request, so that a flaw may pass by itself. */
    issued?: true;
}

export interface CertificatePlan {
    secretName: string;
    keys: CertificateKeys;
    commonName: string;
    organization?: string;
    /** DNS names and IP addresses. */
    hosts: string[];
    lifetimeSeconds: number;
    /** Other namespaces that hold a Secret of the same name and content. */
    copies: string[];
    /** Where to take the certificate from, in place of issuing it. */
    source?: CertificateSource;
}

export interface Certificates {
    authoritySecretName: string;
    /** A `kubernetes.io/tls` Secret with the user's own authority. */
    suppliedAuthoritySecretName?: string;
    agent: CertificatePlan;
    server: CertificatePlan;
    peer?: CertificatePlan;
    clients: CertificatePlan[];
}

/** The Secrets that the agent reads in order to fill those of the certificates. */
export function suppliedSecrets({ suppliedAuthoritySecretName, server, clients }: Certificates): string[] {
    const sources = [server, ...clients].map(({ source }) => source?.secretName);
    return [suppliedAuthoritySecretName, ...sources].filter((name) => name !== undefined);
}

export interface S3Plan {
    bucket: string;
    /** Empty, or with a slash last. */
    prefix: string;
    endpoint?: string;
    region: string;
    credentialsSecretName?: string;
    caSecretName?: string;
}

export const folderPrefix = (path: string): string =>
    `${path.split("/").filter(Boolean).join("/")}/`.replace(/^\/$/, "");

export interface StorePlan {
    s3?: S3Plan;
    volumeClaimName?: string;
    encryptionSecretName?: string;
}

export interface BackupPlan {
    store: StorePlan;
    /** The namespace and name that the backups are filed under, with a slash between. */
    cluster: string;
    keep: number;
    verify: boolean;
    logIntervalSeconds: number;
}

/** Holds a `BackupPlan`. It is no part of the description, so a change to it never waits for the members. */
export const backupVariable = "QUORATE_BACKUP";

/** Keys of the state ConfigMap. All but `backups`, which is a listing, are times. */
export type BackupStatus = Partial<Record<"lastBackup" | "lastVerifiedBackup" | "logsThrough" | "backups", string>>;

export interface RestorePlan {
    store: StorePlan;
    /** A name, or a namespace and a name. */
    cluster: string;
    backup?: string;
    file?: string;
    until?: string;
}

export interface Description {
    format: 1;
    engine: EngineName;
    /** Changes with every change to the cluster, so that a Job can tell whether it is still the current one. */
    revision: string;
    firstOrdinal: number;
    replicas: number;
    maxReplicas: number;
    headlessService: string;
    clusterDomain: string;
    /** Major and minor, as in "3.7". */
    version: string;
    storage: { bytes: number; size: string; className?: string };
    certificates: Certificates;
    triggers: { recover?: string; rotateCa?: string; retireCa?: string; retirePasswords?: string };
    /** The keys of labels that each pod gets with its own ordinal or name, which a pod template cannot give. */
    memberLabels?: { ordinal?: string; name?: string };
    /** An update ends only once this accepts connections. */
    service?: { host: string; port: number };
    /** The member that an update leaves in the lead. */
    preferredLeader?: string;
    /** Every member's peer URL, by name, when the other members run in other Kubernetes clusters. */
    spread?: Record<string, string>;
    /** Where the data comes from if the cluster has yet to be founded. */
    restore?: RestorePlan;
}

/** All that issuing certificates needs of a description. */
export type CertificateOrder = Pick<Description, "certificates" | "triggers">;

/** Holds a `CertificateOrder`, where there is no StatefulSet to carry a description. */
export const orderVariable = "QUORATE_CERTIFICATES";

export interface EtcdPermission {
    prefix: string;
    write: boolean;
}

export interface EtcdAccess {
    roles: Record<string, EtcdPermission[]>;
    /** Each user's roles. A user is the common name of a client certificate. */
    users: Record<string, string[]>;
}

export interface EtcdDescription extends Description {
    engine: "etcd";
    clientTls: boolean;
    /** Entries of etcd's configuration file. */
    config: Record<string, string | number | boolean | string[]>;
    /** Absent when authentication is off. */
    access?: EtcdAccess;
}

export interface MysqlUserPlan {
    databases: string[];
    privileges: string[];
    secretName: string;
    copies: string[];
}

export interface DiscoveryPlan {
    endpoints: string[];
    prefix: string;
    clientSecret?: { name: string; keys: CertificateKeys };
}

export interface MysqlDescription extends Description {
    engine: "mysql";
    service: { host: string; port: number };
    /** mysqld options, spelt with underscores. */
    settings: Record<string, string>;
    maxLagSeconds: number;
    databases: string[];
    users: Record<string, MysqlUserPlan>;
    passwordsSecretName: string;
    /** The user's own Secret with ROOT_PASSWORD, and perhaps USER, PASSWORD and DATABASE. */
    suppliedSecretName?: string;
    discovery?: DiscoveryPlan;
}

/** The content of `passwordsKey`. */
export interface MysqlPasswords {
    root?: string;
    replication: string;
    users: Record<string, string>;
}

/** What a user who is given a database may do in it by default. */
export const mysqlDatabasePrivileges: string[] = [
    "ALTER",
    "ALTER ROUTINE",
    "CREATE",
    "CREATE ROUTINE",
    "CREATE TEMPORARY TABLES",
    "CREATE VIEW",
    "DELETE",
    "DROP",
    "EVENT",
    "EXECUTE",
    "INDEX",
    "INSERT",
    "LOCK TABLES",
    "REFERENCES",
    "SELECT",
    "SHOW VIEW",
    "TRIGGER",
    "UPDATE",
];

export function mysqlUrl(user: string, password: string, host: string, database: string | undefined): string {
    const escape = encodeURIComponent;
    return `mysql://${escape(user)}:${escape(password)}@${host}:${ports.mysql}/${escape(database ?? "")}`;
}

const quantitySuffixes: Record<string, number> = {
    ...{ m: 1e-3, "": 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 },
    ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50 },
};

/** The value of a Kubernetes quantity, which both sides must read alike, or undefined if the text is none. */
export function quantityOf(text: string): number | undefined {
    const [, number, suffix = ""] = /^(\d+(?:\.\d+)?(?:e\d+)?|\.\d+)(m|k|[MGTP]|[KMGTP]i)?$/.exec(text) ?? [];
    return number === undefined ? undefined : Number(number) * (quantitySuffixes[suffix] ?? 1);
}

export const bytesOf = (size: string | undefined): number => Math.ceil(quantityOf(size ?? "0") ?? 0);
