import { join } from "node:path";
import { type MysqlDescription, paths } from "../description";
import { readJson, readText, replaceFile } from "../files";
import { messageOf, Refusal } from "../log";
import type { Neighbourhood } from "../member/neighbourhood";
import { appliedSettingsFile, placementOf, writeServerOptions } from "./prepare";
import { errorNumberOf, isServerRefusal, literal, type Session } from "./session";

type Settings = Record<string, string>;

/** The settings that were found to need a restart, so that a revert needs none. */
const staticChangeFile = join(paths.run, "settings-awaiting-restart.json");

/** A wrong value, a wrong type, no such character set or collation, no such time zone, no such engine. */
const rejected = [1231, 1232, 1115, 1273, 1298, 1286];

/** A value as SET takes it. Unlike an option file, SET knows no size suffixes and wants numbers unquoted. */
export function settingLiteral(value: string | undefined): string {
    if (value === undefined) return "DEFAULT";
    const [, digits, suffix = ""] = /^(\d+)([KMGT])$/i.exec(value) ?? [];
    if (digits) return String(BigInt(digits) * 1024n ** BigInt("KMGT".indexOf(suffix.toUpperCase()) + 1));
    return /^-?\d+(\.\d+)?$/.test(value) ? value : literal(value);
}

export function changedSettings(from: Settings, to: Settings): string[] {
    return [...new Set([...Object.keys(from), ...Object.keys(to)])].filter((name) => from[name] !== to[name]);
}

/** Keeps the running mysqld's settings in line with the description, as far as that needs no restart. */
export class LiveSettings {
    private applied = readJson<Settings>(appliedSettingsFile) ?? {};

    constructor(private readonly around: Neighbourhood<MysqlDescription>) {}

    get pending(): string[] {
        return changedSettings(this.applied, this.around.description.settings);
    }

    get needRestart(): boolean {
        return (
            this.pending.length > 0 && readText(staticChangeFile) === JSON.stringify(this.around.description.settings)
        );
    }

    async apply(session: Session): Promise<void> {
        const { description, site, self, record, volume, volumeId } = this.around;
        for (const name of this.pending) {
            const value = description.settings[name];
            try {
                await session.query(`SET GLOBAL ${name.replace(/^loose_/, "")} = ${settingLiteral(value)}`, 600_000);
            } catch (error) {
                const number = errorNumberOf(error) ?? 0;
                if (rejected.includes(number) && value !== undefined)
                    throw new Refusal(`mysqld rejects settings.${name}: ${messageOf(error)}`);
                // Read-only, or an option that is no variable: the option file may still take it.
                if (isServerRefusal(error)) continue;
                throw error;
            }
            this.applied = { ...this.applied };
            if (value === undefined) delete this.applied[name];
            else this.applied[name] = value;
            writeServerOptions(placementOf(site, record, volume, volumeId), description, this.applied);
            await site.announce("Reconfigured", `Changed ${name} on ${self} without a restart.`);
        }
        replaceFile(staticChangeFile, JSON.stringify(description.settings));
    }
}
