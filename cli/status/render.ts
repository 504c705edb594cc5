import { ago, duration, oneLine, table } from "../output";
import type { BackupsStatus, MemberStatus, Status } from "./types";

/** A member's line stays short, since its problem repeats the state in full. */
const [mostStateLength, mostWarningLength] = [90, 160];

const cut = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most - 3)}...` : text);
const toSecond = (time: string): string => time.replace(/\.\d+Z$/, "Z");

function memberRow({ name, role, node = "-", lag, disk, state }: MemberStatus): string[] {
    const lagText = !lag ? "-" : "seconds" in lag ? `${Math.round(lag.seconds)}s` : `${lag.entries} entries`;
    const diskText = disk
        ? `${Math.round((100 * disk.usedBytes) / disk.sizeBytes)}% of ${(disk.sizeBytes / 2 ** 30).toFixed(1)}Gi`
        : "-";
    return [name, role, node, lagText, diskText, cut(oneLine(state), mostStateLength)];
}

export function describeWindow({ from, through }: NonNullable<BackupsStatus["pointInTime"]>): string {
    if (!through) return "no logs have been shipped";
    if (from === undefined) return `up to ${toSecond(through)}, from the first backup after any gap in the logs`;
    if (from === "") return "not until a backup leads into the logs";
    // Rounded inwards, so that either time can be given as restore.until.
    const first = toSecond(new Date(Math.ceil(Date.parse(from) / 1000) * 1000).toISOString());
    return first < toSecond(through)
        ? `from ${first} to ${toSecond(through)}`
        : `from ${first}, once later logs are shipped`;
}

function backupRows(backups: BackupsStatus | undefined, now: Date): string[][] {
    if (!backups) return [["Backups", "not set up"]];
    const { last, lastVerified, running, schedule, pointInTime } = backups;
    const parts = [
        last ? `last ${ago(last, now)}` : "none yet",
        lastVerified && `last verified ${ago(lastVerified, now)}`,
        running && "one is running",
        schedule ? `on the schedule "${schedule}"` : "no schedule is active",
    ];
    return [
        ["Backups", parts.filter(Boolean).join(", ")],
        ...(pointInTime ? [["PITR", describeWindow(pointInTime)]] : []),
    ];
}

function factsOf({ proxies, backups, certificates: [first], update, unread }: Status, now: Date): string[] {
    const left = first && Date.parse(first.expires) - now.getTime();
    const expiry = left !== undefined && left < 0 ? "has expired" : `expires first, in ${duration(left ?? 0)}`;
    const serving = proxies?.filter((proxy) => proxy.serving).length;
    return table([
        ...(proxies ? [["Proxies", `${serving} of ${proxies.length} serve`]] : []),
        ...(unread.some((what) => what.startsWith("backups")) ? [] : backupRows(backups, now)),
        ["Certificates", first ? `${first.secret} ${expiry}` : "unknown, as no agent was heard"],
        ...(update?.phase === "running" ? [["Update", `in progress: ${oneLine(update.message)}`]] : []),
        ...unread.map((what) => ["Not shown", oneLine(what)]),
    ]);
}

export function render(status: Status, now: Date): string {
    const { name, namespace, engine, version, health, summary, members, problems, warnings } = status;
    const problemLines = problems.flatMap(({ text, fixes }) => [
        `  - ${oneLine(text)}`,
        ...fixes.map((fix) => `      ${fix}`),
    ]);
    const warningRows = warnings.map(({ at, reason, object, message }) => [
        "",
        ago(at, now),
        reason,
        object,
        cut(oneLine(message), mostWarningLength),
    ]);
    const sections = [
        [`${name} (${engine} ${version}) in ${namespace} is ${health.toUpperCase()}: ${summary}.`],
        table([["MEMBER", "ROLE", "NODE", "LAG", "DISK", "STATE"], ...members.map(memberRow)]),
        factsOf(status, now),
        ...(problems.length > 0 ? [["Problems", ...problemLines]] : []),
        ...(warnings.length > 0 ? [["Recent warnings", ...table(warningRows)]] : []),
    ];
    return sections.map((lines) => lines.join("\n")).join("\n\n");
}
