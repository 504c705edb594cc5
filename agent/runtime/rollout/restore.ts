// The update's part in a restore: it gets the data to the cluster, and tells what was restored.
import { text } from "node:stream/consumers";
import { type Counter, counting, Peak, Progress } from "../../backup/progress";
import type { RestoredData, RestoreReport, Restores } from "../../backup/restore";
import type { RestoreSpec } from "../../contract/backup";
import { restoreStartName } from "../../contract/names";
import type { ClusterSpec } from "../../contract/spec";
import { messageOf, TerminalError } from "../../core/errors";
import { deliverRestore, peerCalls, type Peers } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import type { Destination } from "../../core/ports/network";
import { firstDataKey, restoreKey } from "../../core/record";
import { readRecord, swapRecord } from "../../core/record-store";
import { waitUntil } from "../../core/timing";

const lookAtCopiesMs = 5000;

/** A Job with no deadline would otherwise run a pod that is always killed for ever. */
const mostStarts = 6;

export async function tellOfStart({ api, cluster, clock, log }: PodContext, update: string): Promise<void> {
    const name = restoreStartName(cluster);
    let starts = 0;
    const tell = async (): Promise<boolean> => {
        const { data } = await api.get("configmaps", name);
        starts = data?.started === update ? Number(data.starts) + 1 : 1;
        return Boolean(await api.patch("configmaps", name, { data: { started: update, starts: String(starts) } }));
    };
    await waitUntil(clock, () => tell().catch((error: unknown) => (log(messageOf(error)), false)), Infinity, 1000);
    if (starts > mostStarts) {
        const fix =
            "If it runs out of memory, raise restore.resources. If it is evicted, set restore.scratchClassName. replicateFrom has the same two.";
        throw new TerminalError(`The pod of the update's Job was killed ${mostStarts} times. ${fix}`);
    }
}

export class Restorer<S extends ClusterSpec> {
    readonly progress: Progress;
    /** What the user must be told. */
    readonly notes: string[] = [];
    private restored: RestoredData | undefined;
    private copiedTables = false;
    private readonly delivered = new Peak();
    private readonly copied = new Peak();
    private lookedAtCopies = -Infinity;

    constructor(
        private readonly context: PodContext,
        private readonly restores: Restores<S>,
        showProgress: (progress: string) => Promise<void>,
    ) {
        this.progress = new Progress(context.clock, (line) => void showProgress(line));
    }

    /** Restores the data once, and sends it to the first member as often as that takes. */
    async bootstrap(spec: S, peers: Peers, first: Destination): Promise<void> {
        const { context, progress } = this;
        const key = firstDataKey(spec);
        if (!key) return;
        if (!this.restored) progress.begin("restoring the data in a scratch directory");
        const restored = (this.restored ??= await this.restores.firstData(spec, progress));
        const begin = (): Counter => progress.transfer(`copying the restored data to ${first.member}`, restored.bytes);
        let sent = 0;
        const content = counting((bytes) => this.delivered.reach((sent += bytes), begin))(restored.pack());
        await peers
            .stream(first, deliverRestore, { restore: key }, content)
            .then(text)
            .catch((error: unknown) => {
                if (!/ENOSPC/.test(messageOf(error))) throw error;
                throw new TerminalError(
                    `storage.size is ${spec.storage.size}, which the restored data does not fit. Raise it.`,
                );
            });
        await waitUntil(context.clock, async () => (await readRecord(context)) !== undefined, 20_000);
    }

    /** Once the cluster has a record: tells where its data came from, if this Job brought that. */
    async endBootstrap({ restore, replicateFrom }: S): Promise<void> {
        const { restored } = this;
        if (!restored) return;
        this.restored = undefined;
        await this.report(
            `Bootstrapped the cluster from ${restored.origin}.`,
            restored,
            (restore ?? replicateFrom) !== undefined,
        );
        await restored.discard();
    }

    /** The other members' copies of the restored data are a part of the restore, and so count as its progress. */
    async followCopies(peers: Peers, members: Destination[]): Promise<void> {
        const now = this.context.clock.uptimeMs();
        if (now - this.lookedAtCopies < lookAtCopiesMs) return;
        this.lookedAtCopies = now;
        const sizes = members.map((member) => peers.call(member, peerCalls.dataBytes, undefined, 2500).catch(() => 0));
        const bytes = (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
        this.copied.reach(bytes, () => this.progress.transfer("the other members copy the data"));
    }

    /** `restore.into`, unless the record shows that it has been honoured. */
    async copyTables(spec: S, restore: RestoreSpec, leader: () => Promise<Destination>): Promise<void> {
        const { context } = this;
        const restoredInto = restoreKey(restore);
        if ((await readRecord(context))?.restoredInto === restoredInto) return;
        if (!this.copiedTables) {
            const { tables, ...report } = await this.restores.copyTables(spec, restore, this.progress, leader);
            this.copiedTables = true;
            const names = tables.length > 8 ? `${tables.length} tables into ${restore.into}` : tables.join(", ");
            await this.report(`Restored ${names} from ${report.origin}.`, report, true);
        }
        const record = await readRecord(context);
        if (!record || !(await swapRecord(context, record, { ...record, restoredInto })))
            throw new Error("the cluster record has changed");
    }

    private async report(
        summary: string,
        { adapted = [], passedOver = [] }: RestoreReport,
        shown: boolean,
    ): Promise<void> {
        for (const line of adapted) await this.context.recordEvent("Adapted", line);
        await this.context.recordEvent("Restored", [summary, ...passedOver].join(" "));
        if (shown) this.notes.push(summary, ...passedOver);
        if (adapted.length > 0)
            this.notes.push("The SQL was adapted as it loaded:", ...adapted.map((line) => `  - ${line}`));
    }
}
