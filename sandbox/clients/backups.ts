import type { Job } from "kubernetes-types/batch/v1";
import type { ConfigMap } from "kubernetes-types/core/v1";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";

let count = 0;

const idIn = (log: string): string => /Stored (\S+),/.exec(log)?.[1] ?? "";

/** A cluster's backups, as the manual tells an operator to ask for them. */
export class Backups {
    constructor(
        private readonly kubectl: Kubectl,
        private readonly cluster: string,
    ) {}

    /** Returns the Job's name. */
    async request(): Promise<string> {
        const job = `backup-${++count}`;
        await this.kubectl.run(["create", "job", job, `--from=cronjob/${this.cluster}-backup`]);
        return job;
    }

    /** Resolves with the Job's log, or rejects with it. */
    async outcome(job: string): Promise<string> {
        let ending: string | undefined;
        await waitFor(`${job} to end`, 300, async () => {
            const { conditions = [] } = (await this.kubectl.get<Job>("job", job)).status ?? {};
            ending = conditions.find(({ type }) => type === "Complete" || type === "Failed")?.type;
            return ending !== undefined;
        });
        const log = await this.kubectl.run(["logs", "--all-containers", "--tail=50", "-l", `job-name=${job}`]);
        if (ending === "Failed") throw new Error(log);
        return log;
    }

    /** Returns the new backup's id. */
    async take(): Promise<string> {
        return idIn(await this.outcome(await this.request()));
    }

    /** Waits for the backup that Quorate takes unasked, once there are that many BackupTaken Events. Returns its id. */
    async unasked(events = 1): Promise<string> {
        const selector = `--field-selector=reason=BackupTaken,involvedObject.name=${this.cluster}`;
        const taken = async (): Promise<number> =>
            (await this.kubectl.run(["get", "events", selector, "-o", "name"])).split("\n").filter(Boolean).length;
        await waitFor("a backup that nobody asked for", 240, async () => (await taken()) >= events);
        return idIn(await this.outcome(`${this.cluster}-backup-0`));
    }

    async status(): Promise<Record<string, string>> {
        return (await this.kubectl.get<ConfigMap>("configmap", `${this.cluster}-state`)).data ?? {};
    }
}
