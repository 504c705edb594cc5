// Logs are of use only after a backup, so the log shipper sees to one that leads into the run that it writes.
import { type Manifest, readCatalog } from "../../../backup/catalog";
import { showStatus } from "../../../backup/members";
import type { Repository } from "../../../backup/repository";
import { startBaseBackup, suffice, withPresentKey } from "../../../backup/unasked";
import { stateName } from "../../../contract/names";
import type { BackupStatus } from "../../../contract/status";
import { onChange } from "../../../core/errors";
import { fingerprint } from "../../../core/fingerprint";
import type { PodContext } from "../../../core/pod-context";
import { containsAll } from "../gtids";
import type { Run } from "./binlog-catalog";

/** A backup may go, as by the bucket's own rules, or turn out to be damaged. */
const lookAgainMs = 3_600_000;

export class BaseBackups {
    private found = { cause: "", listing: "", at: 0 };
    private readonly tellOfGap = onChange((message) => void this.context.recordEvent("LogGap", message));
    private readonly tellOfStart = onChange((message) => void this.context.recordEvent("BaseBackup", message));

    constructor(
        private readonly context: PodContext,
        private readonly cronJob: string,
    ) {}

    /** Starts a backup unless one leads into the last of the runs, and shows in the status where PITR begins. */
    async ensure(repository: Repository, clusterFolder: string, history: string, runs: Run[]): Promise<void> {
        const now = this.context.clock.uptimeMs();
        const [run, earlier] = [runs.at(-1), runs.at(-2)];
        const before = run?.before ?? "";
        const cause = fingerprint(`${history} ${before} ${repository.identity?.wrapped ?? ""}`);
        const status: BackupStatus =
            (await this.context.api.get("configmaps", stateName(this.context.cluster))).data ?? {};
        const { backups: listing = "" } = status;
        if (this.found.cause === cause && this.found.listing === listing && now - this.found.at < lookAgainMs) return;
        const { backups } = await readCatalog(repository.store, clusterFolder);
        const covers = (backup: Manifest): boolean =>
            backup.history === history && containsAll(backup.position ?? "", before);
        const covering = (await withPresentKey(repository, backups)).filter(covers);
        const recoverableFrom = covering.find(({ verificationFailure }) => !verificationFailure)?.finishedAt ?? "";
        if (recoverableFrom !== status.recoverableFrom) await showStatus(this.context, { recoverableFrom });
        const lost = `The members purged binary logs that were never shipped, so no earlier backup leads past ${earlier?.through ?? "them"}.`;
        if (suffice(covering)) {
            this.found = { cause, listing, at: now };
            if (earlier && !run?.through)
                this.tellOfGap(`${lost} The backup ${covering.at(-1)?.id} is from after the gap.`);
            return;
        }
        const outcome = await startBaseBackup(this.context, this.cronJob, cause);
        // A run that has had a backup lacks one for another cause than its gap, such as a new key.
        const isGap = earlier && !backups.some((backup) => covers(backup) && !backup.verificationFailure);
        if (isGap) this.tellOfGap(`${lost} ${outcome}`);
        else this.tellOfStart(`No backup leads into the binary logs of the history ${history}. ${outcome}`);
    }
}
