import { join } from "node:path";
import type { MysqlSpec } from "../../contract/mysql";
import { paths } from "../../contract/paths";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf, TerminalError } from "../../core/errors";
import { readJson } from "../../core/ports/disk";
import { defaultOptions, isSchedulerSetting } from "./config";
import { errorNumberOf, isServerError, type Session } from "./port";
import { appliedSettingsFile, serverIdentityOf, writeServerOptions } from "./prepare";
import { literal } from "./sql";

type Settings = Record<string, string>;

/** The settings that were found to need a restart, so that a revert needs none. */
const staticChangeFile = join(paths.run, "settings-awaiting-restart.json");

/**
 * mysqld's errors for a wrong value, a wrong type, no such character set or collation, no such time zone, no such
 * engine.
 */
const rejected = [1231, 1232, 1115, 1273, 1298, 1286];

/** A value as SET takes it. Unlike an option file, SET knows no size suffixes and wants numbers unquoted. */
export function settingLiteral(value: string | undefined): string {
    if (value === undefined) return "DEFAULT";
    const [, digits, suffix = ""] = /^(\d+)([KMGT])$/i.exec(value) ?? [];
    if (digits) return String(BigInt(digits) * 1024n ** BigInt("KMGT".indexOf(suffix.toUpperCase()) + 1));
    return /^-?\d+(\.\d+)?$/.test(value) ? value : literal(value);
}

const variableOf = (option: string): string =>
    option.replace(/^loose_/, "").replace(/^default_time_zone$/, "time_zone");

export function changedSettings(from: Settings, to: Settings): string[] {
    return [...new Set([...Object.keys(from), ...Object.keys(to)])].filter((name) => from[name] !== to[name]);
}

/** Keeps the running mysqld's settings in line with the spec, as far as that needs no restart. */
export class LiveSettings {
    private applied: Settings;

    constructor(private readonly cache: ClusterCache<MysqlSpec>) {
        this.applied = readJson<Settings>(cache.context.disk, appliedSettingsFile) ?? {};
    }

    get pending(): string[] {
        return changedSettings(this.applied, this.cache.spec.settings);
    }

    get needRestart(): boolean {
        return (
            this.pending.length > 0 &&
            this.cache.context.disk.read(staticChangeFile) === JSON.stringify(this.cache.spec.settings)
        );
    }

    async apply(session: Session): Promise<void> {
        const { spec, context, self, record, volume, volumeId } = this.cache;
        // Removals come first, so that they do not undo the same option under another spelling.
        for (const name of this.pending.toSorted((a, b) => Number(a in spec.settings) - Number(b in spec.settings))) {
            const value = spec.settings[name];
            const wanted = settingLiteral(value ?? defaultOptions(spec)[name]);
            try {
                if (!isSchedulerSetting(name))
                    await session.query(`SET GLOBAL ${variableOf(name)} = ${wanted}`, 600_000);
            } catch (error) {
                const number = errorNumberOf(error) ?? 0;
                if (rejected.includes(number) && value !== undefined)
                    throw new TerminalError(
                        `mysqld rejects settings.${name}: ${messageOf(error)}\nCorrect it and run pulumi up again.`,
                    );
                // The variable is read-only, or the option is no variable. The option file may still take it.
                if (isServerError(error)) continue;
                throw error;
            }
            this.applied = { ...this.applied };
            if (value === undefined) delete this.applied[name];
            else this.applied[name] = value;
            writeServerOptions(context.disk, serverIdentityOf(context, record, volume, volumeId), spec, this.applied);
            await context.recordEvent("Reconfigured", `Changed ${name} on ${self} without a restart.`);
        }
        context.disk.replace(staticChangeFile, JSON.stringify(spec.settings));
    }
}
