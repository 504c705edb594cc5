// etcd's flags, as entries of its configuration file. That file takes other types than the command line does, and
// etcd ignores keys in it that it does not know, so each flag that may be set is listed here with its type.
import type { EtcdSpec } from "../../../agent/contract/etcd";
import { suggestion } from "../../lib/validation/nearest";
import { boolean, input, integer, map, matching, type Rule, text } from "../../lib/validation/rules";

export type Flags = Record<string, string | number | boolean>;

const wholeNumbers = [
    ...[
        "snapshot-count",
        "snapshot-catchup-entries",
        "max-snapshots",
        "max-wals",
        "heartbeat-interval",
        "election-timeout",
    ],
    ...["backend-batch-limit", "quota-backend-bytes", "max-txn-ops", "max-request-bytes", "max-concurrent-streams"],
    ...["bcrypt-cost", "auth-token-ttl", "compaction-batch-limit", "bootstrap-defrag-threshold-megabytes"],
    "distributed-tracing-sampling-rate",
];
const durations = [
    ...["backend-batch-interval", "grpc-keepalive-min-time", "grpc-keepalive-interval", "grpc-keepalive-timeout"],
    ...["corrupt-check-time", "compact-hash-check-time", "compaction-sleep-interval", "watch-progress-notify-interval"],
    ...["warning-apply-duration", "warning-unary-request-duration", "downgrade-check-time"],
];
const switches = [
    "initial-election-tick-advance",
    "pre-vote",
    "enable-pprof",
    "enable-distributed-tracing",
    "enable-grpc-gateway",
];
const texts = [
    ...[
        "backend-bbolt-freelist-type",
        "tls-min-version",
        "tls-max-version",
        "auto-compaction-mode",
        "auto-compaction-retention",
    ],
    ...["auth-token", "metrics", "log-level", "log-format", "cors", "feature-gates", "distributed-tracing-address"],
    ...["distributed-tracing-service-name", "distributed-tracing-instance-id"],
];
const lists = ["cipher-suites"];
const allowed = [...wholeNumbers, ...durations, ...switches, ...texts, ...lists];

const managed =
    /^(name|data-dir|wal-dir|config-file|max-learners|force-new-cluster|strict-reconfig-check|unsafe-no-fsync|auto-tls|client-cert-auth|(listen|advertise|initial-advertise|initial-cluster|peer|discovery)(-.*)?|.*-file)$/;

const nanoseconds: Record<string, number> = { ns: 1, us: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };
const durationPart = /(\d+(?:\.\d+)?)(ns|us|ms|s|m|h)/g;

const flagName: Rule = (value, path, problems) => {
    const name = String(value).replace(/^-+/, "").replaceAll("_", "-");
    if (allowed.includes(name)) return name;
    if (managed.test(name)) return problems.add(path, value, "Quorate manages that flag itself. Remove it.");
    return problems.add(
        path,
        value,
        `That is no flag of etcd 3.6 and later. ${suggestion(name.replace(/^experimental-/, ""), allowed)}`,
    );
};

function flagValue(name: string): Rule {
    if (wholeNumbers.includes(name)) return integer(0, Number.MAX_SAFE_INTEGER, "Give a whole number, with no unit.");
    if (durations.includes(name))
        return matching(new RegExp(`^(0|(${durationPart.source})+)$`), "Give a duration such as 500ms, 10s or 1h30m.");
    return switches.includes(name) ? boolean : text;
}

export const flagsRule = input(map(flagName, (name) => input(flagValue(name))));

export function configOf(flags: Flags): EtcdSpec["config"] {
    const convert = (name: string, value: Flags[string]): EtcdSpec["config"][string] => {
        if (lists.includes(name)) return String(value).split(",");
        if (!durations.includes(name)) return value;
        const parts = [...String(value).matchAll(durationPart)];
        return Math.round(
            parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (nanoseconds[unit] ?? 0), 0),
        );
    };
    return Object.fromEntries(Object.entries(flags).map(([name, value]) => [name, convert(name, value)]));
}

/** The default quota leaves room for the write-ahead log, and for the copy that defragmenting makes. */
export function quotaFor(volumeBytes: number): number {
    const advisedMaximum = 8 * 2 ** 30;
    return Math.min(advisedMaximum, Math.floor((volumeBytes - 512 * 2 ** 20) * 0.4));
}
