// Seeded arguments for the four data components: mostly sound, often at a limit, and now and then wrong.
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../components";
import type { DataComponent } from "../components/support/clusters";
import { Random } from "./random";

export class Dice extends Random {
    /** How often a value is a wrong one. */
    slips = 0;

    chance(share: number): boolean {
        return this.below(10_000) < share * 10_000;
    }
}

type Draw = (dice: Dice) => any;

const wrongAnywhere = [
    -1,
    1.5,
    NaN,
    true,
    " ",
    "a b",
    "Ä",
    "-a",
    "a-",
    "A_b",
    "a/b/c",
    "a".repeat(300),
    [],
    [null],
    {},
];

const orWrong =
    (draw: Draw): Draw =>
    (dice) =>
        dice.chance(dice.slips) ? dice.pick(wrongAnywhere) : draw(dice);

const oneOf = (...choices: unknown[]): Draw => orWrong((dice) => dice.pick(choices));

const word = (inner: string, ...lengths: number[]): Draw =>
    orWrong((dice) => {
        const length = dice.pick(lengths);
        return Array.from({ length }, (_, at) => dice.pick([...(at === 0 || at === length - 1 ? "abz" : inner)])).join(
            "",
        );
    });

const listOf = (item: Draw): Draw => orWrong((dice) => Array.from({ length: dice.pick([1, 2]) }, () => item(dice)));

const mapOf = (key: Draw, value: Draw): Draw =>
    orWrong((dice) => Object.fromEntries(Array.from({ length: dice.pick([1, 2]) }, () => [key(dice), value(dice)])));

/** Each field is there half of the time, and each of `always` every time. */
const some = (fields: Record<string, Draw>, always: Record<string, Draw> = {}): Draw =>
    orWrong((dice) => {
        const chosen = [...Object.entries(fields).filter(() => dice.oneIn(2)), ...Object.entries(always)];
        return Object.fromEntries(chosen.map(([name, draw]) => [name, draw(dice)]));
    });

const either =
    (...draws: Draw[]): Draw =>
    (dice) =>
        dice.pick(draws)(dice);

const flag = oneOf(true, false, "yes", "no");
const dnsLabel = word("ab01-", 2, 63, 63);
const objectName = either(dnsLabel, oneOf("a.b-c.0"));
const labelValue = either(word("aZ0._-", 1, 8, 63), oneOf("", 7));
const labelKey = either(word("aZ0._-", 4, 63), oneOf("example.com/team", "app.kubernetes.io/instance"));
const labels = mapOf(labelKey, labelValue);
const annotations = mapOf(labelKey, oneOf("any text: 日本\n", 1));
const token = oneOf("1", 2, "any text: 日本");
const secretNamespaces = listOf(dnsLabel);
const resources = some({ requests: oneOf({ cpu: 0.5, memory: "1Gi" }), limits: oneOf({ memory: "4Gi" }) });

function store(more: Record<string, Draw>): Draw {
    const fields = { encryptionSecretName: objectName, scratchClassName: objectName, resources, ...more };
    const cloud = {
        prefix: oneOf("/a b/ü"),
        credentialsSecretName: objectName,
        serviceAccountAnnotations: annotations,
    };
    const bucket = some(cloud, { bucket: oneOf("backups", "a.b") });
    const azure = some(cloud, { account: oneOf("acme"), container: oneOf("backups") });
    const stores = [{ s3: bucket }, { gcs: bucket }, { azure }, { volumeClaimName: objectName }];
    return either(...stores.map((chosen) => some(fields, chosen)));
}

function common(longestName: number): Record<string, Draw> {
    return {
        name: word("ab01-", 1, 12, longestName - 6, longestName, longestName, longestName + 1),
        namespace: dnsLabel,
        replicas: oneOf(3, "5", 7),
        storage: some({ size: oneOf("1Gi", "10G", "1.5Ti"), className: objectName, retain: oneOf(false) }),
        resources,
        agentResources: resources,
        platformUserIds: flag,
        scheduling: some({ requireSeparateNodes: flag, nodeSelector: labels }),
        labels,
        annotations,
        deletionProtection: flag,
        registry: some({ mirror: oneOf("example.com:5000/a"), pullSecretNames: listOf(objectName) }),
    };
}

const native = {
    replaceLostMembersAfterSeconds: oneOf(60, "900"),
    service: some({ annotations }),
    monitoring: some({ labels, dashboard: flag }),
    networkPolicy: some({ clients: listOf(some({ podLabels: labels }, { namespace: dnsLabel })) }),
    backup: store({ schedule: oneOf("0 3 * * MON", "@daily"), timeZone: oneOf("utc", "Asia/Kolkata"), verify: flag }),
    restore: store({ cluster: oneOf("old", "db/old") }),
    triggers: some({ restart: token, retry: token, rotateCa: token }),
};

const etcd = {
    version: oneOf(3.6, "v3.7.5"),
    secretNamespaces,
    extraFlags: oneOf({ "snapshot-count": "9" }, { max_wals: 3 }),
};

const nativeEtcd = {
    ...native,
    ...etcd,
    tls: oneOf(
        { enabled: true },
        { enabled: true, lifetimeSeconds: 600 },
        { enabled: false },
        { requireClientCertificate: false },
    ),
    auth: some({ users: mapOf(word("aZ0._@-", 1, 64), some({ secretNamespaces, generatePassword: flag })) }),
};

const withEitherBackend = (longestName: number): Draw =>
    either(
        ...Array<Draw>(3).fill(some({ ...common(longestName), ...nativeEtcd })),
        some({ ...common(longestName), ...etcd }, { backend: oneOf("operator") }),
    );

const lockserver = {
    ...common(52),
    ...nativeEtcd,
    vitessCluster: word("aZ0._-", 1, 63),
    zone: word("ab0-", 9),
    clientService: some({ annotations, clusterIP: oneOf("None", "10.96.0.9", "10.96.0.10") }),
    peerService: some({ annotations }),
    createPDB: flag,
};
const spread = {
    localMemberIndex: oneOf(1, 2, "3"),
    advertisePeerURLs: oneOf(...["a", "b"].map((site) => [1, 2, 3].map((n) => `http://${site}${n}.example.com:2380`))),
    replicas: oneOf(3),
    restore: oneOf(undefined),
};

const sqlName = either(word("aZ0_ .'`%ü日", 3, 32), oneOf("日本", "--"));

const drawsOf = new Map<DataComponent, Draw>([
    [EtcdCluster, withEitherBackend(52)],
    [VaultEtcd, withEitherBackend(47)],
    [EtcdLockserver, either(some(lockserver), some(lockserver), some(lockserver, spread))],
    [
        MysqlCluster,
        some({
            ...common(46),
            ...native,
            version: oneOf(8.4, "9.6"),
            databases: listOf(sqlName),
            users: mapOf(sqlName, some({ databases: listOf(sqlName), readOnly: flag, secretNamespaces })),
            settings: some({ "max-connections": oneOf(9, "500"), lower_case_table_names: oneOf(0, 1) }),
            headlessServiceName: dnsLabel,
            discovery: some({ enabled: flag }),
            tls: some({ enabled: flag }),
        }),
    ],
]);

export const arbitraryArgs = (Component: DataComponent, dice: Dice): any => drawsOf.get(Component)!(dice);
