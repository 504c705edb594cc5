import { cronLine, timeZone } from "../../lib/validation/cron";
import * as kubernetes from "../../lib/validation/kubernetes";
import type { Problems } from "../../lib/validation/problems";
import { boolean, type Fields, input, integer, matching, object, type Rule, set } from "../../lib/validation/rules";
import type { BackupArgs, PointInTimeArgs, RestoreArgs } from "../../model/args/backup";
import type { StoreArgs } from "../../model/args/stores";
import type { Engine } from "../../model/engine";
import { leastAgentMemory, resourcesRule } from "../../model/resources";
import { filePath } from "./stores/paths";
import { storeKeys, storeRules } from "./stores/registry";

const storeFields: Fields<StoreArgs> = {
    ...storeRules,
    encryptionSecretName: input(kubernetes.objectName),
    scratchClassName: input(kubernetes.objectName),
};

const noPointInTime =
    ({ title }: Engine): Rule =>
    (value, path, problems) =>
        problems.add(path, value, `${title} has no point-in-time recovery. Remove it.`);

const jobResources = ({ backup }: Engine): Rule => resourcesRule(backup.serverToolsLeastMemory ?? leastAgentMemory);

export function backupRule(engine: Engine): Rule {
    const pointInTime = object<PointInTimeArgs>({ enabled: boolean, intervalSeconds: input(integer(1, 3600)) });
    return object<BackupArgs>({
        ...storeFields,
        schedule: input(cronLine),
        timeZone: input(timeZone),
        keep: input(integer(1, 10_000)),
        keepDays: input(integer(1, 36_500)),
        verify: input(boolean),
        timeoutSeconds: input(integer(60, 7 * 86_400)),
        resources: jobResources(engine),
        pointInTime: engine.backup.logShipping ? pointInTime : noPointInTime(engine),
    });
}

/** An empty list could mean all or nothing. */
const someNames = (name: Rule): Rule =>
    input((value, path, problems) =>
        Array.isArray(value) && value.length === 0
            ? problems.add(path, value, "Name at least one, or remove it.")
            : set(input(name))(value, path, problems),
    );

export function restoreRule(engine: Engine): Rule {
    const { logShipping, nameRules } = engine.backup;
    const noDatabases: Rule = (value, path, problems) =>
        problems.add(path, value, `${engine.title} has no databases. Remove it.`);
    return object<RestoreArgs>({
        ...storeFields,
        cluster: input(
            matching(
                /^([a-z0-9-]+\/)?[a-z0-9-]+$/,
                'Give the name of the cluster that was backed up, or "namespace/name".',
            ),
        ),
        backup: input(
            matching(/^(latest|\d{8}T\d{6}Z-[0-9a-f]+)$/, 'Give "latest", or an id that `npx quorate backups` lists.'),
        ),
        file: input(filePath),
        database: nameRules ? input(nameRules.database) : noDatabases,
        databases: nameRules ? someNames(nameRules.database) : noDatabases,
        tables: nameRules ? someNames(nameRules.table) : noDatabases,
        into: nameRules ? input(nameRules.database) : noDatabases,
        until: logShipping ? input(logShipping.untilRule) : noPointInTime(engine),
        resources: jobResources(engine),
    });
}

function checkOneStore(path: string, args: StoreArgs, problems: Problems): void {
    const choices = storeKeys.map((key) => `${path}.${key}`);
    if (problems.concerns(...choices)) return;
    const [first, ...others] = storeKeys.filter((key) => args[key] !== undefined);
    if (!first) problems.say(`${path} has no store. Give ${choices.join(" or ")}.`);
    for (const key of others)
        problems.add(`${path}.${key}`, args[key], `${path}.${first} is given as well. Keep one of the two.`);
}

export function checkStores(args: { backup?: BackupArgs; restore?: RestoreArgs }, problems: Problems): void {
    if (args.backup) checkOneStore("backup", args.backup, problems);
    if (args.restore) checkOneStore("restore", args.restore, problems);
    const { into, databases, tables } = args.restore ?? {};
    if (into !== undefined && !databases && !tables && !problems.concerns("restore.databases", "restore.tables"))
        problems.add("restore.into", into, "Say what goes there, with restore.tables or restore.databases.");
    if (args.restore?.file === undefined) {
        const { database } = args.restore ?? {};
        if (database !== undefined && !problems.concerns("restore.file"))
            problems.add("restore.database", database, "It is for a dump, so give restore.file too, or remove it.");
        return;
    }
    for (const field of ["cluster", "backup", "until", "encryptionSecretName"] as const) {
        const value = args.restore[field];
        if (value !== undefined)
            problems.add(`restore.${field}`, value, "It is for Quorate's own backups, so remove it or restore.file.");
    }
}
