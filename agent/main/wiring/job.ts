import { createWriteStream, truncateSync } from "node:fs";
import { join } from "node:path";
import { writePasswd } from "../../adapters/passwd";
import { installToolbox, startProgram } from "../../adapters/programs";
import { throughLoopback } from "../../adapters/relay";
import { openStore } from "../../adapters/stores";
import { folderSink, packFolder } from "../../adapters/tar";
import { checkStore } from "../../backup/check-store";
import type { EngineBackup } from "../../backup/engine-backup";
import { backUp } from "../../backup/job";
import { showStatus } from "../../backup/members";
import type { JobContext, JobPorts } from "../../backup/ports";
import { restoresOf } from "../../backup/restore";
import { ensureBaseBackup } from "../../backup/unasked";
import {
    backupCronJobVariable,
    type BackupSpec,
    backupVariable,
    noBackupsVariable,
    scratchLimitVariable,
} from "../../contract/backup";
import type { JobCommand } from "../../contract/commands";
import { passwdFile, toolbox } from "../../contract/paths";
import { tellsOfStartVariable } from "../../contract/progress";
import type { ClusterSpec } from "../../contract/spec";
import type { Engine } from "../../core/engine";
import { runRollout } from "../../runtime/rollout";
import { ownPodContext } from "./pod";
import { type Command, runCommand, variable } from "./run";

const jobPorts: JobPorts = {
    openStore,
    startProgram,
    throughLoopback,
    packFolder,
    folderSink,
    fileSink: (path) => createWriteStream(path),
    scratchLimitBytes: Number(process.env[scratchLimitVariable]) || undefined,
    truncate: truncateSync,
};

export const backupSpec = (): BackupSpec => JSON.parse(variable(backupVariable)) as BackupSpec;

/** `own` are the commands that only this engine has. */
export function runJobCommand<S extends ClusterSpec, Own extends string>(
    engine: Engine<S>,
    engineBackup: EngineBackup<S>,
    own: Record<Own, Command<JobContext>>,
): void {
    const commands: Record<JobCommand, Command<JobContext>> = {
        apply: {
            run(context, [revision = "", update = "", timeoutSeconds]) {
                const noBackups = Boolean(process.env[noBackupsVariable]);
                const backupCronJob = process.env[backupCronJobVariable];
                const request = { revision, update, timeoutSeconds: Number(timeoutSeconds), noBackups, backupCronJob };
                const tellsOfStart = Boolean(process.env[tellsOfStartVariable]);
                return runRollout(context, engine, { ...request, tellsOfStart }, restoresOf(context, engineBackup));
            },
        },
        "install-toolbox": {
            run() {
                installToolbox();
                writePasswd(join(toolbox.directory, passwdFile), engine.name);
            },
        },
        "back-up": { run: (context) => backUp(context, backupSpec(), engineBackup) },
        "start-base-backup": { run: (context) => ensureBaseBackup(context, backupSpec(), engine.name) },
        "check-store": {
            async run(context) {
                await checkStore(context, backupSpec(), engine.name);
                await showStatus(context, backupSpec().workloads);
            },
        },
    };
    runCommand((command) => ({ ...ownPodContext(command), ...jobPorts }), { ...commands, ...own });
}
