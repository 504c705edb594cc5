// Every scenario, with what it needs and what it covers. `npm run test:cluster` chooses from these.
import type { IpFamily } from "../../sandbox/node/addresses";

export interface Entry {
    /**
     * - "API server": it stays in its own namespaces, and so also runs with `--context`.
     * - "sandbox": it reaches into the nodes or makes cluster-wide objects, but disturbs no other scenario.
     * - "own sandbox": it breaks a node or the API server, and so gets a new sandbox that ends with it.
     */
    needs: "API server" | "sandbox" | "own sandbox";
    ipFamily?: IpFamily;
    /** How long it takes on two cores of an AMD EPYC, beside another. The runner prints this. */
    seconds: number;
    /** The beginnings of the paths whose change calls for it, besides its own file's. "everything" is in every run. */
    covers: string[] | "everything";
}

const entry =
    (needs: Entry["needs"]) =>
    (seconds: number, covers: Entry["covers"], ipFamily?: IpFamily): Entry => ({
        needs,
        seconds,
        covers,
        ipFamily,
    });
const [anywhere, inSandbox, alone] = (["API server", "sandbox", "own sandbox"] as const).map(entry);

const addressing = ["sandbox/node/addresses", "sandbox/node/inside/links", "tests/cluster/support/ip-families"];
const memberAgent = [
    "agent/runtime/init-container/",
    "agent/runtime/sidecar/",
    "agent/core/",
    "agent/adapters/peers",
    "agent/adapters/kubernetes",
    "agent/adapters/disk",
];

const takeOver = [
    "agent/engines/etcd/take-over/",
    "components/etcd-cluster/take-over",
    "tests/cluster/support/old-etcd",
];

export const catalog: Record<string, Entry> = {
    lifecycle: anywhere(870, "everything"),
    "node-loss": alone(360, "everything"),
    "package-upgrade": anywhere(300, "everything"),

    alerts: inSandbox(10, [
        "components/features/monitoring/",
        "components/engines/etcd/monitoring",
        "components/engines/mysql/monitoring",
    ]),
    architectures: inSandbox(320, ["agent/engines/mysql/donors", "agent/engines/mysql/backup/clone"]),
    "bad-settings": anywhere(320, [
        "agent/engines/mysql/time-zone",
        "agent/core/server-log",
        "agent/core/decide/faults",
        "components/engines/mysql/pod",
    ]),
    "backup-outages": inSandbox(520, [
        "agent/adapters/stores/cloud/",
        "agent/backup/job",
        "agent/backup/progress",
        "agent/backup/scratch",
        "components/workload/restore-start",
    ]),
    "cloud-stores": alone(240, [
        "agent/adapters/stores/",
        "components/features/backup/stores/",
        "components/features/backup/store-pod",
        "sandbox/clients/emulators",
    ]),
    command: inSandbox(310, [
        "cli/",
        "docs/cli.md",
        "agent/adapters/etcd/login-relay",
        "agent/engines/etcd/user-login",
        "tests/cluster/support/command",
    ]),
    "command-faults": alone(420, ["cli/status/", "cli/disruptions/", "cli/commands/replace", "cli/commands/restart"]),
    "command-release": inSandbox(400, ["cli/cluster", "cli/engines/", "agent/core/decide/hibernation"]),
    contracts: anywhere(220, [
        "components/etcd-lockserver/",
        "components/vault-etcd/",
        "components/etcd-cluster/coreos",
        "components/etcd-cluster/services",
        "components/mysql-cluster/labels",
        "components/mysql-cluster/services",
        "tests/golden/",
    ]),
    demo: inSandbox(190, ["sandbox/demo/", "sandbox/context"]),
    "dev-stack": anywhere(610, ["stacks/", "Pulumi.yaml", "sandbox/demo/tour", "components/workload/secrets"]),
    "dry-run": inSandbox(20, ["components/", "tests/support/arbitrary-args"]),
    "etcd-auth-by-hand": anywhere(200, ["agent/engines/etcd/status", "agent/core/decide/lockout"]),
    "etcd-backup": inSandbox(360, [
        "agent/backup/",
        "agent/adapters/stores/",
        "agent/adapters/programs",
        "agent/adapters/tar",
        "agent/main/wiring/job",
        "agent/engines/etcd/backup",
        "agent/engines/etcd/scratch-server",
        "agent/runtime/rollout/restore",
        "agent/runtime/init-container/restore-receiver",
        "components/features/backup/",
    ]),
    "etcd-changes": inSandbox(370, [
        "agent/runtime/rollout/",
        "agent/core/decide/rollout",
        "agent/engines/etcd/config",
        "components/engines/etcd/flags",
    ]),
    "etcd-chaos": alone(110, ["agent/engines/etcd/decide", "agent/core/decide/start", "tests/chaos/"]),
    "etcd-healing": alone(510, ["agent/engines/etcd/", "agent/adapters/etcd/", ...memberAgent]),
    "etcd-history": inSandbox(20, ["sandbox/load/", "sandbox/go/linearizability/", "tests/chaos/"]),
    "etcd-logins": inSandbox(25, [
        "agent/engines/etcd/access",
        "agent/engines/etcd/login",
        "agent/engines/etcd/metrics-port",
        "agent/engines/etcd/passwords",
    ]),
    "etcd-passwords": inSandbox(200, [
        "agent/engines/etcd/provision",
        "agent/engines/etcd/restored-access",
        "components/etcd-cluster/passwords",
    ]),
    "etcd-scaling": inSandbox(310, [
        "agent/core/decide/rollout.ts",
        "agent/engines/etcd/actions",
        "agent/core/record",
        "agent/core/stored-formats",
    ]),
    "etcd-security": inSandbox(260, [
        "agent/tls/",
        "agent/adapters/signing",
        "agent/engines/etcd/access",
        "components/etcd-cluster/certificates",
    ]),
    "etcd-space": inSandbox(280, ["agent/engines/etcd/decide-space", "agent/engines/etcd/defragmenter"]),
    "etcd-take-over": inSandbox(250, [...takeOver, "components/vault-etcd/", "agent/tls/sources"]),
    "etcd-take-over-abandon": alone(300, [...takeOver, "components/features/network-policy/"]),
    "etcd-take-over-auth": inSandbox(220, [...takeOver, "agent/engines/etcd/login", "agent/engines/etcd/passwords"]),
    "etcd-take-over-recovery": inSandbox(290, [...takeOver, "agent/core/decide/recovery"]),
    "etcd-unsound-leader": alone(300, ["agent/engines/etcd/decide-unsound", "agent/engines/etcd/take-leadership"]),
    "existing-objects": anywhere(20, ["sandbox/go/kubernetes-provider/"]),
    "failed-updates": inSandbox(300, [
        "agent/runtime/rollout/observe",
        "agent/core/kubernetes/pods",
        "agent/core/volume.ts",
        "components/pods/job",
        "components/lib/gate",
    ]),
    growth: inSandbox(100, [
        "agent/core/volume-expansion",
        "agent/runtime/rollout/claims",
        "agent/core/decide/storage",
        "sandbox/node/inside/storage-classes",
    ]),
    guards: anywhere(210, ["components/workload/guards/", "components/lib/"]),
    hibernation: inSandbox(380, [
        "agent/core/decide/hibernation",
        "agent/engines/mysql/rollout-policy",
        "agent/runtime/rollout/claims",
        "agent/engines/mysql/backup/shipper",
    ]),
    "hibernation-faults": alone(470, ["agent/core/decide/hibernation", "agent/tls/authority"]),
    installs: anywhere(330, ["package.json", "package-lock.json", "tsconfig", "agent/bundle", "components/index"]),
    ipv6: alone(520, ["agent/engines/mysql/backup/clone", "agent/adapters/mysql/"], "ipv6"),
    "kube-etcd-service": anywhere(70, ["components/kube-etcd-service/"]),
    "kubernetes-cluster": inSandbox(240, [
        "agent/kubernetes-cluster/",
        "components/kubernetes-cluster/",
        "tests/cluster/support/ecs-controller",
    ]),
    "lockserver-spread": anywhere(120, [
        "agent/engines/etcd/spread",
        "agent/engines/etcd/metrics-port",
        "components/etcd-lockserver/",
    ]),
    "lost-members": alone(330, [
        "agent/core/decide/lost-members",
        "agent/core/kubernetes/lost-pods",
        "agent/runtime/sidecar/replace-lost-members",
    ]),
    monitoring: inSandbox(280, [
        "agent/runtime/sidecar/metrics",
        "agent/core/exposition",
        "agent/engines/mysql/metrics",
        "components/features/monitoring/",
    ]),
    "mysql-accounts": anywhere(280, [
        "agent/engines/mysql/accounts",
        "agent/engines/mysql/passwords",
        "agent/engines/mysql/provision",
        "agent/tls/",
        "agent/adapters/signing",
        "components/mysql-cluster/passwords",
    ]),
    "mysql-applications": inSandbox(370, [
        "agent/engines/mysql/scheduled-events",
        "agent/engines/mysql/decide-events",
        "agent/engines/mysql/event-dictionary",
        "agent/engines/mysql/time-zone",
        "agent/engines/mysql/query-logs",
        "agent/engines/mysql/upgrade-check",
        "agent/engines/mysql/backup/init-sql",
        "components/mysql-cluster/init-sql",
        "components/engines/mysql/settings",
        "tests/cluster/support/django",
    ]),
    "mysql-drivers": inSandbox(150, [
        "docs/mysql-clients.md",
        "agent/engines/mysql/connection-secret",
        "tests/cluster/support/drivers",
    ]),
    "mysql-dumps": inSandbox(80, [
        "agent/engines/mysql/backup/dump/",
        "agent/adapters/mysql/",
        "package-lock.json",
        "tests/support/dump",
    ]),
    "mysql-follower-faults": inSandbox(230, ["agent/engines/mysql/replication/"]),
    "mysql-from-release": inSandbox(290, ["agent/engines/mysql/time-zone", "components/engines/mysql/restarts"]),
    "mysql-move-in": inSandbox(220, ["agent/engines/mysql/backup/dump/", "agent/engines/mysql/backup/index"]),
    "mysql-proxy": alone(420, [
        "agent/engines/mysql/proxy/",
        "agent/engines/mysql/routing",
        "agent/adapters/mysql/haproxy",
        "components/mysql-cluster/proxy/",
    ]),
    "mysql-replicate-from": inSandbox(480, ["agent/engines/mysql/replication/", "agent/core/decide/replication"]),
    "mysql-restores": inSandbox(130, [
        "agent/engines/mysql/backup/",
        "agent/engines/mysql/gtids",
        "tests/cluster/support/scratch-mysql",
    ]),
    "mysql-servers": inSandbox(60, [
        "components/engines/mysql/",
        "agent/engines/mysql/upgrade-check",
        "agent/engines/mysql/time-zone",
        "agent/engines/mysql/event-dictionary",
        "agent/engines/mysql/accounts",
        "tests/support/mysql-catalog",
    ]),
    "log-gap": inSandbox(200, [
        "agent/backup/unasked",
        "agent/engines/mysql/backup/shipper",
        "agent/engines/mysql/backup/base-backups",
    ]),
    "mysql-backup": inSandbox(670, [
        "agent/backup/",
        "agent/adapters/stores/",
        "agent/adapters/programs",
        "agent/adapters/tar",
        "agent/main/wiring/job",
        "agent/engines/mysql/backup/",
        "agent/runtime/rollout/restore",
        "agent/runtime/init-container/restore-receiver",
        "components/features/backup/",
    ]),
    "mysql-changes": anywhere(380, [
        "agent/runtime/rollout/",
        "agent/core/decide/rollout",
        "agent/engines/mysql/settings",
        "agent/engines/mysql/config",
        "components/engines/mysql/settings",
    ]),
    "mysql-chaos": alone(240, ["agent/engines/mysql/decide", "agent/core/decide/start", "tests/chaos/"]),
    "mysql-discovery": inSandbox(230, ["agent/engines/mysql/discovery", "components/mysql-cluster/discovery"]),
    "mysql-failover": alone(670, ["agent/engines/mysql/", "agent/adapters/mysql/", ...memberAgent]),
    "mysql-history": inSandbox(20, ["sandbox/load/", "tests/chaos/"]),
    "mysql-lasting-faults": alone(390, [
        "agent/engines/mysql/dead-ends",
        "agent/engines/mysql/takeover",
        "agent/engines/mysql/stuck-switchover",
        "agent/engines/mysql/absences",
        "agent/engines/mysql/decide-restart",
        "agent/core/disk-probe",
    ]),
    "mysql-scaling": anywhere(420, [
        "agent/core/decide/rollout.ts",
        "agent/engines/mysql/actions",
        "agent/engines/mysql/group",
        "agent/core/record",
        "agent/core/stored-formats",
    ]),
    "mysql-sources": inSandbox(130, ["agent/engines/mysql/replication/", "agent/engines/mysql/backup/clone"]),
    "mysql-space": inSandbox(400, ["agent/engines/mysql/binlog-purge", "agent/engines/mysql/donors"]),
    "mysql-standby": inSandbox(500, [
        "agent/engines/mysql/replication/",
        "agent/runtime/rollout/replication",
        "components/mysql-cluster/replicate-from",
    ]),
    "mysql-switchover": inSandbox(440, [
        "agent/engines/mysql/switchover",
        "agent/engines/mysql/clients",
        "agent/engines/mysql/backlog",
        "agent/engines/mysql/admin-login",
    ]),
    "mysql-upgrade": anywhere(420, ["agent/core/versions", "agent/engines/mysql/config", "components/engines/mysql/"]),
    "oldest-upgrade": anywhere(380, [
        "agent/contract/",
        "agent/core/peers",
        "agent/main/loader",
        "agent/core/record",
        "agent/core/stored-formats",
        "components/pods/agent-",
        "tests/cluster/support/upgrade",
    ]),
    "operator-backend": inSandbox(40, ["agent/engines/etcd/operator", "components/etcd-cluster/operator"]),
    "other-languages": anywhere(430, ["plugin/", "components/index", "sandbox/pulumi/"]),
    "output-arguments": inSandbox(400, [
        "components/lib/outputs",
        "components/lib/children/",
        "tests/support/every-argument",
    ]),
    platforms: inSandbox(270, ["components/pods/annotations", "tests/cluster/support/admission"]),
    "production-fit": alone(570, [
        "components/features/network-policy/",
        "components/model/registry",
        "components/workload/service",
        "components/workload/budget",
        "sandbox/mirror/",
        "sandbox/network-policies",
    ]),
    proxy: alone(170, ["agent/adapters/stores/"]),
    "pulumi-commands": inSandbox(620, [
        "components/workload/guards/",
        "components/lib/change-guard",
        "components/lib/stack-state",
        "components/lib/hooks",
    ]),
    quotas: inSandbox(560, [
        "components/model/resources",
        "components/features/backup/resources",
        "agent/runtime/sidecar/refused-backups",
    ]),
    "read-only-preview": anywhere(30, ["components/workload/guards/"]),
    rendered: inSandbox(210, ["sandbox/render", "stacks/", "components/pods/job"]),
    "sandbox-dual-stack": alone(40, addressing, "dual"),
    "sandbox-faults": alone(140, ["sandbox/faults/", "sandbox/node/"]),
    "sandbox-ipv6": alone(30, addressing, "ipv6"),
    "sandbox-volumes": alone(120, [
        "sandbox/faults/volumes",
        "sandbox/node/disks",
        "sandbox/node/inside/disk-driver",
        "sandbox/node/inside/provisioner",
        "sandbox/node/inside/storage-classes",
    ]),
    "restore-completeness": inSandbox(500, [
        "agent/backup/unasked",
        "agent/backup/restore",
        "agent/engines/mysql/backup/ranges",
        "agent/engines/mysql/backup/copy-tables",
    ]),
    "set-aside": inSandbox(200, [
        "agent/core/decide/space",
        "agent/core/unused-data",
        "agent/engines/etcd/copy-size",
        "agent/runtime/init-container/join-space",
        "agent/runtime/make-room",
    ]),
    "shared-namespace": anywhere(130, [
        "agent/engines/mysql/connection-secret",
        "components/mysql-cluster/services",
        "components/workload/copy-rules",
    ]),
    "skew-and-sigterm": anywhere(110, [
        "agent/adapters/clock",
        "agent/adapters/process",
        "agent/core/kubernetes/lease",
        "agent/core/kubernetes/termination",
        "agent/tls/policy",
    ]),
    "stopped-upgrade": alone(210, ["agent/bundle", "agent/main/loader", "components/pods/agent-code"]),
    "stored-archive": inSandbox(170, [
        "agent/backup/encryption",
        "agent/backup/objects",
        "agent/backup/manifests",
        "agent/backup/prune",
    ]),
    "store-emulators": inSandbox(40, [
        "agent/adapters/stores/",
        "agent/adapters/http",
        "agent/bundle",
        "cli/",
        "package-lock.json",
        "sandbox/go/fake-gcs-server/",
        "sandbox/tools/emulators",
    ]),
    "stuck-updates": inSandbox(450, [
        "components/pods/job",
        "components/pods/deployment",
        "components/lib/children/waiting",
        "components/workload/update-job",
        "agent/core/decide/rollout.ts",
        "docs/getting-started.md",
    ]),
    "supplied-certificates": inSandbox(320, [
        "agent/tls/",
        "agent/adapters/signing",
        "components/features/tls/cert-manager",
        "components/features/tls/rules",
    ]),
    "user-ids": inSandbox(560, ["components/pods/security", "tests/cluster/support/admission"]),
    zones: inSandbox(10, ["components/workload/scheduling"]),
    zstd: anywhere(10, ["agent/backup/objects", "components/pods/agent-container"]),
};

export const fileOf = (name: string) => `tests/cluster/${name}.test.ts`;
