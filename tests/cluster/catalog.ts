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
        "agent/archive/",
        "agent/etcd/archive",
        "agent/rollout/restore",
        "components/features/backup/",
    ]),
    "etcd-changes": inSandbox(260, ["agent/rollout/", "agent/etcd/config", "components/engines/etcd/flags"]),
    "etcd-chaos": alone(110, ["agent/etcd/decide", "agent/member/decide-start", "tests/chaos/"]),
    "etcd-healing": alone(340, ["agent/etcd/", "agent/member/", "agent/cluster/", "agent/rollout/decide-recovery"]),
    "etcd-scaling": inSandbox(200, ["agent/rollout/decide.ts", "agent/etcd/actions", "agent/cluster/record"]),
    "etcd-security": inSandbox(180, [
        "agent/certificates/",
        "agent/etcd/access",
        "components/etcd-cluster/certificates",
    ]),
    "existing-objects": anywhere(70, ["sandbox/go/kubernetes-provider/"]),
    "failed-updates": inSandbox(190, [
        "agent/rollout/observe",
        "agent/kubernetes/pods",
        "agent/member/volume",
        "components/pods/job",
        "components/lib/gate",
    ]),
    growth: inSandbox(110, [
        "agent/cluster/growth",
        "agent/rollout/claims",
        "agent/rollout/decide-storage",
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
    "lockserver-spread": anywhere(110, ["agent/etcd/spread", "agent/etcd/lone-facts", "components/etcd-lockserver/"]),
    monitoring: inSandbox(230, ["agent/metrics/", "agent/mysql/metrics", "components/features/monitoring/"]),
    "mysql-accounts": anywhere(190, [
        "agent/mysql/accounts",
        "agent/mysql/passwords",
        "agent/mysql/provision",
        "agent/certificates/",
        "components/mysql-cluster/passwords",
    ]),
    "mysql-backup": inSandbox(530, [
        "agent/archive/",
        "agent/mysql/archive/",
        "agent/rollout/restore",
        "components/features/backup/",
    ]),
    "mysql-changes": anywhere(350, [
        "agent/rollout/",
        "agent/mysql/settings",
        "agent/mysql/config",
        "components/engines/mysql/settings",
    ]),
    "mysql-chaos": alone(220, ["agent/mysql/decide", "agent/member/decide-start", "tests/chaos/"]),
    "mysql-discovery": inSandbox(230, ["agent/mysql/discovery", "components/mysql-cluster/discovery"]),
    "mysql-failover": alone(480, ["agent/mysql/", "agent/member/", "agent/cluster/", "agent/rollout/decide-recovery"]),
    "mysql-scaling": anywhere(420, [
        "agent/rollout/decide.ts",
        "agent/mysql/actions",
        "agent/mysql/group",
        "agent/cluster/record",
    ]),
    "mysql-upgrade": anywhere(490, ["agent/cluster/versions", "agent/mysql/config", "components/engines/mysql/"]),
    "oldest-upgrade": anywhere(290, [
        "agent/description",
        "agent/loader",
        "agent/cluster/record",
        "components/pods/agent-",
        "tests/cluster/support/upgrade",
    ]),
    "operator-backend": inSandbox(40, ["agent/etcd/operator", "components/etcd-cluster/operator"]),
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
    "supplied-certificates": inSandbox(290, [
        "agent/certificates/",
        "components/features/tls/cert-manager",
        "components/features/tls/rules",
    ]),
    zones: inSandbox(10, ["components/workload/scheduling"]),
};

export const fileOf = (name: string) => `tests/cluster/${name}.test.ts`;
