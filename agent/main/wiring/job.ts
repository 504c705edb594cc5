import { createWriteStream, truncateSync } from "node:fs";
import { join } from "node:path";
import { writePasswd } from "../../adapters/passwd";
import { installToolbox, startProgram } from "../../adapters/programs";
import { throughLoopback } from "../../adapters/relay";
import { openStore } from "../../adapters/stores";
import { folderSink, packFolder } from "../../adapters/tar";
import type { EngineBackup } from "../../backup/engine-backup";
import { backUp, checkStore } from "../../backup/job";
import { showStatus } from "../../backup/members";
import type { JobContext, JobPorts } from "../../backup/ports";
import { restoreData } from "../../backup/restore";
import { type BackupSpec, backupVariable, noBackupsVariable } from "../../contract/backup";
import type { JobCommand } from "../../contract/commands";
import { passwdFile, toolbox } from "../../contract/paths";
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
                const request = { revision, update, timeoutSeconds: Number(timeoutSeconds), noBackups };
                return runRollout(context, engine, request, (spec) => restoreData(context, spec, engineBackup));
            },
        },
        "install-toolbox": {
            run() {
                installToolbox();
                writePasswd(join(toolbox.directory, passwdFile), engine.name);
            },
        },
        "back-up": { run: (context) => backUp(context, backupSpec(), engineBackup) },
        "check-store": {
            async run(context) {
                await checkStore(context, backupSpec(), engine.name);
                await showStatus(context, backupSpec().workloads);
            },
        },
    };
    runCommand((command) => ({ ...ownPodContext(command), ...jobPorts }), { ...commands, ...own });
}
