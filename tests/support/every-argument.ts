// Arguments that together use every one which may be an Output, and the places in them where an Output may stand.
import { createRequest } from "../golden/kubernetes-cluster";

const map = { team: "orders" };
const resources = { requests: { cpu: "500m" }, limits: { memory: "2Gi" } };
const service = { type: "LoadBalancer", annotations: map, loadBalancerSourceRanges: ["192.0.2.0/24"] };
const registry = { mirror: "example.com/mirror", pullSecretNames: ["pull"], agentImage: "example.com/node:24" };
const cloud = {
    prefix: "team",
    endpoint: "https://store.example.com",
    credentialsSecretName: "keys",
    caSecretName: "store-ca",
    serviceAccountAnnotations: map,
};
const s3 = { ...cloud, bucket: "backups", region: "eu-west-1", forcePathStyle: false };
const store = { encryptionSecretName: "key", scratchClassName: "scratch", resources };
const zones = { matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }] };

const common = {
    namespace: "db",
    replicas: 3,
    image: "example.com/server:1",
    registry,
    storage: { size: "20Gi", className: "fast", retain: false },
    resources,
    agentResources: resources,
    platformUserIds: true,
    scheduling: {
        requireSeparateNodes: true,
        spreadOverZones: true,
        nodeSelector: map,
        tolerations: [{ key: "db", operator: "Exists" }],
        affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [zones] } } },
        priorityClassName: "high",
    },
    labels: map,
    annotations: map,
    service,
    clusterDomain: "example.test",
    monitoring: {
        labels: map,
        alertLabels: map,
        intervalSeconds: 20,
        maxBackupAgeSeconds: 90_000,
        docsUrl: "https://example.com/docs",
    },
    networkPolicy: {
        clients: [{ namespace: "web", podLabels: map }],
        scrapers: [{ cidr: "192.0.2.0/24" }],
        apiServerCidrs: ["192.0.2.1/32"],
        apiServerPorts: [6443],
    },
    backup: {
        ...store,
        s3,
        schedule: "@daily",
        timeZone: "Asia/Kolkata",
        keep: 3,
        keepDays: 7,
        verify: true,
        timeoutSeconds: 900,
    },
    restore: { ...store, volumeClaimName: "old", cluster: "db/old", backup: "latest" },
    triggers: { restart: "1", retry: "1", recover: "1" },
    timeoutSeconds: 700,
    replaceLostMembersAfterSeconds: 900,
};

const hosts = [1, 2, 3].map((n) => `http://site${n}.example.com:2380`);

export const everyArgument: [component: string, args: object][] = [
    [
        "EtcdCluster",
        {
            ...common,
            version: "3.7",
            extraFlags: { "snapshot-count": 9000 },
            tls: { caSecretName: "ca", lifetimeSeconds: 90_000, clientLifetimeSeconds: 90_000, extraNames: ["a.test"] },
            auth: {
                roles: { app: { read: ["/a"], readWrite: ["/b"] } },
                users: { app: { roles: ["app"] }, admin: { password: "hunter2" }, tool: { generatePassword: true } },
            },
            triggers: { ...common.triggers, rotatePasswords: { tool: "1" } },
        },
    ],
    [
        "EtcdCluster",
        {
            backup: { gcs: { ...cloud, bucket: "backups" } },
            restore: { azure: { ...cloud, account: "acme", container: "backups" } },
        },
    ],
    ["EtcdCluster", { backend: "operator", namespace: "db", replicas: 3, version: "3.6", labels: map, resources }],
    [
        "VaultEtcd",
        {
            tlsMountPath: "/tls",
            storage: { size: "20Gi" },
            extraFlags: { "max-request-bytes": 9_000_000 },
            tls: { serverSecretName: "server", clientSecretName: "client" },
            backup: { volumeClaimName: "backups" },
            restore: { s3, file: "etcd.db" },
        },
    ],
    [
        "EtcdLockserver",
        {
            tls: { enabled: true },
            triggers: { rotateCa: "1", retireCa: "1" },
            tlsMountPath: "/tls",
            zone: "a",
            clientService: { annotations: map, clusterIP: "None" },
            extraEnv: [{ name: "A", value: "1" }],
            extraVolumes: [{ name: "more", emptyDir: {} }],
            extraVolumeMounts: [{ name: "more", mountPath: "/more" }],
            initContainers: [{ name: "first", image: "example.com/first:1" }],
            sidecarContainers: [{ name: "beside", image: "example.com/beside:1" }],
        },
    ],
    [
        "EtcdCluster",
        {
            networkPolicy: {},
            takeOver: {
                endpoints: ["https://old.example.com:2379"],
                credentialsSecretName: "root",
                clientSecretName: "client",
                peerCaSecretName: "peer-ca",
                jwtSecretName: "jwt",
                networkPeers: [{ cidr: "192.0.2.0/24" }],
            },
        },
    ],
    ["EtcdLockserver", { takeOver: { endpoints: ["http://old:2379"], peerSecretName: "peer" } }],
    ["EtcdLockserver", { localMemberIndex: 1, advertisePeerURLs: hosts }],
    [
        "MysqlCluster",
        {
            namespace: "db",
            labels: map,
            version: "8.4",
            databases: ["shop"],
            users: {
                app: { databases: ["shop"], readOnly: true, password: "hunter2", secretNamespaces: ["web"] },
                tool: { databases: ["shop"], privileges: ["SELECT"] },
                cdc: { globalPrivileges: ["RELOAD"], maxConnections: 5, authenticationPlugin: "sha256_password" },
            },
            rootPassword: "hunter3",
            settings: { max_connections: 500 },
            maxLagSeconds: 20,
            binlogSpaceLimit: "5Gi",
            preferredPrimary: 1,
            readService: service,
            proxy: {
                enabled: true,
                replicas: 3,
                image: "example.com/haproxy:3.2",
                resources: { limits: { memory: "1Gi" } },
            },
            discovery: { endpoints: ["https://etcd.example.com:2379"], clientSecretName: "etcd", prefix: "/shop/" },
            tls: { issuer: { name: "ca", kind: "ClusterIssuer", group: "cert-manager.io" } },
            backup: { s3: { bucket: "backups" }, pointInTime: { intervalSeconds: 20 } },
            restore: {
                volumeClaimName: "old",
                until: "2026-01-01T00:00:00Z",
                databases: ["crm"],
                tables: ["shop.orders"],
                into: "recovered",
            },
            triggers: { ...common.triggers, rotatePasswords: { tool: "1" }, retirePasswords: "1" },
        },
    ],
    [
        "MysqlCluster",
        {
            secretName: "root",
            initSql: { statements: ["DO 1"], configMapName: "files", secretName: "private", database: "shop" },
            triggers: { rotateCa: "1", retireCa: "1" },
            namespace: "db",
            labels: map,
            discovery: { enabled: true, resources },
        },
    ],
    [
        "MysqlCluster",
        { namespace: "db", labels: map, restore: { volumeClaimName: "old", file: "shop.sql", database: "shop" } },
    ],
    [
        "MysqlCluster",
        {
            namespace: "db",
            labels: map,
            replicateFrom: {
                host: "old",
                port: 3307,
                credentialsSecretName: "old",
                caSecretName: "old-ca",
                scratchClassName: "large",
                resources,
            },
        },
    ],
    [
        "MysqlCluster",
        {
            namespace: "db",
            labels: map,
            replicateFrom: { host: "old", credentialsSecretName: "old", promote: true },
            triggers: { forcePromotion: "1" },
        },
    ],
    ["KubeEtcdService", { namespace: "db", addresses: ["192.0.2.1"], notReadyAddresses: ["192.0.2.2"], port: 2379 }],
    [
        "KubernetesCluster",
        {
            ...createRequest,
            masterList: [{ ip: "192.0.2.11", role: "control-plane" }],
            deployMode: "binary",
            imagesRegistry: "example.com",
            registry,
            agentResources: resources,
            platformUserIds: true,
            triggers: { retry: "1" },
        },
    ],
];

export interface Place {
    path: string[];
    /** The argument that is or holds this place, as "StorageArgs.size". */
    field: string;
    /** Whether no place is around it, or within it. */
    outermost: boolean;
    innermost: boolean;
}

const typeIn = (schema: any, { $ref = "" }) => schema.typeDefinitions[$ref.split(":").at(-1)];

/** Where the package's schema lets an Output stand in these arguments. */
export function placesIn(schema: any, component: string, args: object): Place[] {
    function within(property: any, value: any, path: string[], field: string, enclosed: boolean): Place[] {
        const type = path.length === 0 ? property : typeIn(schema, property);
        const entries = typeof value === "object" ? Object.entries(value) : [];
        const inner = entries.flatMap(([key, item]) => {
            const own = type?.properties?.[key] ?? property.items ?? property.additionalProperties;
            const named = type?.properties ? `${type.name}.${key}` : field;
            return own ? within(own, item, [...path, key], named, enclosed || !property.plain) : [];
        });
        return property.plain ? inner : [{ path, field, outermost: !enclosed, innermost: !inner.length }, ...inner];
    }
    const properties = schema.components[component].inputs;
    return within({ name: component, properties, plain: true }, args, [], "", false);
}

/** A copy of the arguments with `wrap` around the value at each path. A program can use its text, as it needs nothing else. */
export function wrapped(args: any, paths: string[][], wrap: (value: unknown) => unknown) {
    const copy = structuredClone(args);
    for (const path of paths) {
        const holder = path.slice(0, -1).reduce((value, key) => value[key], copy);
        holder[path.at(-1)] = wrap(holder[path.at(-1)]);
    }
    return copy;
}
