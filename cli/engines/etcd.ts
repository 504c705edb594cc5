import { randomUUID } from "node:crypto";
import {
    etcdContract,
    type EtcdMemberCommand,
    etcdPorts,
    type EtcdSpec,
    etcdUsers,
    requiresCertificate,
} from "../../agent/contract/etcd";
import { containerNames } from "../../agent/contract/names";
import { paths } from "../../agent/contract/paths";
import { TerminalError } from "../../agent/core/errors";
import { containersOf } from "../../agent/core/kubernetes/pods";
import { valuesOf } from "../../agent/core/exposition";
import { contentOf } from "../../agent/core/kubernetes/secrets";
import { parseStatus } from "../../agent/engines/etcd/metrics-port";
import { provideFile, provideLogin } from "../kubernetes/exec";
import type { Engine, ServerReading, Shell, ShellRequest } from "./engine";

/** These two are the thresholds of the alerts. */
const [mostLagEntries, mostOfQuota] = [1000, 0.8];
const freeSpace = "Delete keys and compact, or raise storage.size and run pulumi up.";

function problemOf(metrics: string, state: string): ServerReading["problem"] {
    const [, remedy] = /refusing writes: (.*)/.exec(state) ?? [];
    if (remedy)
        return {
            text: `refuses writes, as the database is at its quota (${remedy})`,
            fix: freeSpace,
            stopsWrites: true,
        };
    const [[size = 0], [quota = Infinity]] = [
        valuesOf(metrics, "etcd_mvcc_db_total_size_in_bytes"),
        valuesOf(metrics, "etcd_server_quota_backend_bytes"),
    ];
    const share = size / quota;
    return share > mostOfQuota ? { text: `uses ${Math.round(share * 100)}% of its quota`, fix: freeSpace } : undefined;
}

async function logIn({ client, spec, pod, user }: ShellRequest<EtcdSpec>): Promise<Shell> {
    const users = Object.keys(spec.access?.users ?? {});
    if (user !== undefined && !users.includes(user)) {
        const fix = spec.access ? `Give one of: ${users.join(", ")}.` : "The cluster has no auth, so remove it.";
        throw new TerminalError(`--user is "${user}". ${fix}`);
    }
    const sidecar = { pod: pod.metadata?.name ?? "", container: containerNames.sidecar };
    const file = `${paths.run}/shell-${randomUUID()}`;
    if (spec.access && !requiresCertificate(spec)) {
        const agent =
            containersOf(pod)
                .find(({ name }) => name === sidecar.container)
                ?.command?.slice(0, -1) ?? [];
        const command = [...agent, "relay-login" satisfies EtcdMemberCommand, file, user ?? etcdUsers.agent];
        return {
            command: ["etcdctl", `--endpoints=unix://${file}`],
            logOut: await provideLogin(client, { ...sidecar, command }),
        };
    }
    const command = ["etcdctl", `--endpoints=${spec.clientTls ? "https" : "http"}://localhost:${etcdPorts.client}`];
    if (!spec.clientTls) return { command };
    // Only the pod's own server can answer on its loopback, and a supplied certificate may lack localhost.
    const as = (pem: string): string[] => [...command, "--insecure-skip-tls-verify", `--cert=${pem}`, `--key=${pem}`];
    const certificate = spec.certificates.clients.find(({ commonName }) => commonName === user);
    if (!certificate) return { command: as(`${paths.run}/agent.pem`) };
    const secret = contentOf(await client.get("secrets", certificate.secretName));
    const pem = `${secret[certificate.keys.certificate]}\n${secret[certificate.keys.key]}`;
    return { command: as(file), logOut: await provideFile(client, sidecar, file, pem) };
}

export const etcd: Engine<EtcdSpec> = {
    ...etcdContract,
    roles: { leader: "leader", follower: "follower" },
    serverMetricsPort: etcdPorts.metrics,
    // Only a VaultEtcd selects by this label, and adds to its name.
    componentName: ({ metadata: { name = "" } = {}, spec }) =>
        spec?.selector.matchLabels?.etcd_cluster ? name.replace(/-etcd$/, "") : name,
    read(_spec, { metrics, state }, leaderMetrics) {
        const [applied] = valuesOf(metrics, "etcd_server_proposals_applied_total");
        const committed = valuesOf(leaderMetrics, "etcd_server_proposals_committed_total");
        const entries =
            applied === undefined || committed.length === 0 ? undefined : Math.max(applied, ...committed) - applied;
        // The members are not read at one instant, so only a member's own figures can show that it lags.
        const backlog = (valuesOf(metrics, "etcd_server_proposals_committed_total")[0] ?? 0) - (applied ?? 0);
        return {
            version: parseStatus(metrics).version || undefined,
            lag: entries === undefined ? undefined : { entries },
            lagging: backlog > mostLagEntries,
            problem: problemOf(metrics, state),
        };
    },
    servingIn(metrics) {
        const { version, leader, isLearner, header } = parseStatus(metrics);
        return version ? { serving: leader !== "0" && !isLearner, leader: leader === header.memberId } : undefined;
    },
    lacksPrompt: true,
    logIn,
};
