import { type EngineName, folderPrefix } from "../../agent/description";
import { cronLine, timeZone } from "../validation/cron";
import * as kubernetes from "../validation/kubernetes";
import type { Problems } from "../validation/problems";
import { boolean, type Fields, input, integer, matching, object, required, type Rule } from "../validation/rules";
import type { BackupArgs, PointInTimeArgs, RestoreArgs, S3Args, StoreArgs } from "./args";

const storePath = matching(
    /^(?!(?:.*\/)?\.\.?(?:\/|$))(?!\w+:\/\/)\P{Cc}{1,500}$/u,
    "Give a path within the store, with no . or .. in it.",
);

const tidied =
    (rule: Rule, tidy: (text: string) => string): Rule =>
    (value, path, problems) => {
        const clean = rule(value, path, problems) as string | undefined;
        return clean && tidy(clean);
    };

const filePath: Rule = (value, path, problems) =>
    String(value).endsWith("/")
        ? problems.add(path, value, "That is a folder. Give the path of one file.")
        : tidied(storePath, (text) => text.replace(/^\/+/, ""))(value, path, problems);

/** The value is not shown, since a URL that is refused may hold a password. */
const endpoint: Rule = (value, path, problems) =>
    /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(String(value)) && URL.canParse(String(value))
        ? String(value).replace(/\/+$/, "")
        : problems.add(
              path,
              String(value).replace(/^(\w+:\/\/)?.*@/s, "$1(hidden)@"),
              "Give a URL with no credentials, such as https://s3.example.com.",
          );

const storeFields: Fields<StoreArgs> = {
    s3: object<S3Args>({
        bucket: required(
            input(matching(/^[A-Za-z0-9][\w.-]{1,254}$/, "Give the bucket's name alone. A folder goes in prefix.")),
        ),
        prefix: input(tidied(storePath, folderPrefix)),
        endpoint: input(endpoint),
        region: input(matching(/^[\w-]{1,64}$/, "Give a region such as eu-west-1.")),
        credentialsSecretName: input(kubernetes.objectName),
        caSecretName: input(kubernetes.objectName),
        serviceAccountAnnotations: kubernetes.annotations,
    }),
    volumeClaimName: input(kubernetes.objectName),
    encryptionSecretName: input(kubernetes.objectName),
    scratchClassName: input(kubernetes.objectName),
};

const until: Rule = (value, path, problems) => {
    const text = String(value).trim().toLowerCase();
    if (/^(latest|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}:[1-9]\d*)$/.test(text)) return text;
    // How Pulumi hands on a bare YAML time. One that was typed with no zone looks the same as one in UTC.
    if (/^\d{4}-\d\d-\d\d [\d:.]+ [+-]\d{4} \S+$/.test(text)) {
        const fix = 'YAML has rewritten it. Put it in quotes, with its zone, as in "2030-01-31T14:05:00Z".';
        return problems.add(path, value, fix);
    }
    const [, day = "", time, zone] =
        /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:?\d\d)$/.exec(text) ?? [];
    const moment = Date.parse(`${day}T${time}${zone?.replace(/z|utc/, "Z")}`);
    // Date would take 30 February for a day in March.
    if (!Number.isNaN(moment) && new Date(day).toISOString().startsWith(day)) return new Date(moment).toISOString();
    return problems.add(
        path,
        value,
        'Give a time with its zone, such as 2030-01-31T14:05:00Z, or one GTID, or "latest".',
    );
};

const onlyForMysql: Rule = (value, path, problems) =>
    problems.add(path, value, "etcd has no point-in-time recovery. Remove it.");

export function backupRule(engine: EngineName): Rule {
    const pointInTime = object<PointInTimeArgs>({ enabled: boolean, intervalSeconds: input(integer(1, 3600)) });
    return object<BackupArgs>({
        ...storeFields,
        schedule: input(cronLine),
        timeZone: input(timeZone),
        keep: input(integer(1, 10_000)),
        verify: input(boolean),
        timeoutSeconds: input(integer(60, 7 * 86_400)),
        pointInTime: engine === "mysql" ? pointInTime : onlyForMysql,
    });
}

export function restoreRule(engine: EngineName): Rule {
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
        until: engine === "mysql" ? input(until) : onlyForMysql,
    });
}

export function checkStores(args: { backup?: BackupArgs; restore?: RestoreArgs }, problems: Problems): void {
    for (const path of ["backup", "restore"] as const) {
        const { s3, volumeClaimName } = args[path] ?? {};
        if (!args[path] || problems.concerns(`${path}.s3`, `${path}.volumeClaimName`)) continue;
        if (!s3 && !volumeClaimName) problems.say(`${path} has no store. Give ${path}.s3 or ${path}.volumeClaimName.`);
        if (s3 && volumeClaimName)
            problems.add(
                `${path}.volumeClaimName`,
                volumeClaimName,
                `${path}.s3 is given as well. Keep one of the two.`,
            );
    }
    if (args.restore?.file === undefined) return;
    for (const field of ["cluster", "backup", "until", "encryptionSecretName"] as const) {
        const value = args.restore[field];
        if (value !== undefined)
            problems.add(`restore.${field}`, value, "It is for Quorate's own backups, so remove it or restore.file.");
    }
}
