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

export const catalog: Record<string, Entry> = {
    lifecycle: anywhere(630, "everything"),
    "node-loss": alone(330, "everything"),
    "package-upgrade": anywhere(160, "everything"),

    alerts: inSandbox(10, [
        "components/features/monitoring/",
        "components/engines/etcd/monitoring",
        "components/engines/mysql/monitoring",
    ]),
    contracts: anywhere(190, [
        "components/etcd-lockserver/",
        "components/vault-etcd/",
        "components/etcd-cluster/coreos",
        "components/etcd-cluster/services",
        "components/mysql-cluster/labels",
        "components/mysql-cluster/services",
        "tests/golden/",
    ]),
    demo: inSandbox(170, ["sandbox/demo/", "sandbox/context"]),
    "dev-stack": anywhere(310, ["stacks/", "Pulumi.yaml", "sandbox/demo/tour", "components/workload/secrets"]),
    "dry-run": inSandbox(10, ["components/", "tests/support/arbitrary-args"]),
    "etcd-backup": inSandbox(250, [
        "agent/backup/",
        "agent/adapters/stores/",
        "agent/adapters/programs",
        "agent/adapters/tar",
        "agent/main/wiring/job",
        "agent/engines/etcd/backup",
        "agent/runtime/rollout/restore",
        "agent/runtime/init-container/restore-receiver",
        "components/features/backup/",
    ]),
    "etcd-changes": inSandbox(260, [
        "agent/runtime/rollout/",
        "agent/core/decide/rollout",
        "agent/engines/etcd/config",
        "components/engines/etcd/flags",
    ]),
    "etcd-chaos": alone(110, ["agent/engines/etcd/decide", "agent/core/decide/start", "tests/chaos/"]),
    "etcd-healing": alone(340, ["agent/engines/etcd/", "agent/adapters/etcd/", ...memberAgent]),
    "etcd-scaling": inSandbox(200, [
        "agent/core/decide/rollout.ts",
        "agent/engines/etcd/actions",
        "agent/core/record",
        "agent/core/stored-formats",
    ]),
    "etcd-security": inSandbox(180, [
        "agent/tls/",
        "agent/adapters/signing",
        "agent/engines/etcd/access",
        "components/etcd-cluster/certificates",
    ]),
    "existing-objects": anywhere(70, ["sandbox/go/kubernetes-provider/"]),
    "failed-updates": inSandbox(190, [
        "agent/runtime/rollout/observe",
        "agent/core/kubernetes/pods",
        "agent/core/volume.ts",
        "components/pods/job",
        "components/lib/gate",
    ]),
    growth: inSandbox(110, [
        "agent/core/volume-expansion",
        "agent/runtime/rollout/claims",
        "agent/core/decide/storage",
        "sandbox/node/inside/storage-classes",
    ]),
    guards: anywhere(150, ["components/workload/guards/", "components/lib/"]),
    installs: anywhere(170, ["package.json", "package-lock.json", "tsconfig", "agent/bundle", "components/index"]),
    "kube-etcd-service": anywhere(60, ["components/kube-etcd-service/"]),
    "kubernetes-cluster": inSandbox(180, [
        "agent/kubernetes-cluster/",
        "components/kubernetes-cluster/",
        "tests/cluster/support/ecs-controller",
    ]),
    "lockserver-spread": anywhere(110, [
        "agent/engines/etcd/spread",
        "agent/engines/etcd/raft-metrics",
        "components/etcd-lockserver/",
    ]),
    monitoring: inSandbox(230, [
        "agent/runtime/sidecar/metrics",
        "agent/core/exposition",
        "agent/engines/mysql/metrics",
        "components/features/monitoring/",
    ]),
    "mysql-accounts": anywhere(190, [
        "agent/engines/mysql/accounts",
        "agent/engines/mysql/passwords",
        "agent/engines/mysql/provision",
        "agent/tls/",
        "agent/adapters/signing",
        "components/mysql-cluster/passwords",
    ]),
    "mysql-backup": inSandbox(530, [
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
    "mysql-changes": anywhere(350, [
        "agent/runtime/rollout/",
        "agent/core/decide/rollout",
        "agent/engines/mysql/settings",
        "agent/engines/mysql/config",
        "components/engines/mysql/settings",
    ]),
    "mysql-chaos": alone(220, ["agent/engines/mysql/decide", "agent/core/decide/start", "tests/chaos/"]),
    "mysql-discovery": inSandbox(230, ["agent/engines/mysql/discovery", "components/mysql-cluster/discovery"]),
    "mysql-failover": alone(480, ["agent/engines/mysql/", "agent/adapters/mysql/", ...memberAgent]),
    "mysql-scaling": anywhere(420, [
        "agent/core/decide/rollout.ts",
        "agent/engines/mysql/actions",
        "agent/engines/mysql/group",
        "agent/core/record",
        "agent/core/stored-formats",
    ]),
    "mysql-upgrade": anywhere(490, ["agent/core/versions", "agent/engines/mysql/config", "components/engines/mysql/"]),
    "oldest-upgrade": anywhere(290, [
        "agent/contract/",
        "agent/core/peers",
        "agent/main/loader",
        "agent/core/record",
        "agent/core/stored-formats",
        "components/pods/agent-",
        "tests/cluster/support/upgrade",
    ]),
    "operator-backend": inSandbox(40, ["agent/engines/etcd/operator", "components/etcd-cluster/operator"]),
    "other-languages": anywhere(320, ["plugin/", "components/index", "sandbox/pulumi/"]),
    "production-fit": alone(200, [
        "components/features/network-policy/",
        "components/model/registry",
        "components/workload/service",
        "components/workload/budget",
        "sandbox/mirror/",
        "sandbox/network-policies",
    ]),
    "read-only-preview": anywhere(30, ["components/workload/guards/"]),
    rendered: inSandbox(110, ["sandbox/render", "stacks/", "components/pods/job"]),
    "sandbox-dual-stack": alone(120, addressing, "dual"),
    "sandbox-faults": alone(150, ["sandbox/faults/", "sandbox/node/"]),
    "sandbox-ipv6": alone(70, addressing, "ipv6"),
    "sandbox-volumes": alone(150, [
        "sandbox/faults/volumes",
        "sandbox/node/disks",
        "sandbox/node/inside/disk-driver",
        "sandbox/node/inside/provisioner",
        "sandbox/node/inside/storage-classes",
    ]),
    "shared-namespace": anywhere(100, ["components/mysql-cluster/services", "components/workload/copy-rules"]),
    "stopped-upgrade": alone(250, ["agent/bundle", "agent/main/loader", "components/pods/agent-code"]),
    "supplied-certificates": inSandbox(290, [
        "agent/tls/",
        "agent/adapters/signing",
        "components/features/tls/cert-manager",
        "components/features/tls/rules",
    ]),
    zones: inSandbox(10, ["components/workload/scheduling"]),
    zstd: anywhere(10, ["agent/backup/objects", "components/pods/agent-container"]),
};

export const fileOf = (name: string) => `tests/cluster/${name}.test.ts`;
