// A follower's accounts. The primary works out the changes, and every member makes them outside the binary log.
import type { MysqlSpec } from "../../../contract/mysql";
import type { ClusterCache } from "../../../core/cluster-cache";
import { messageOf } from "../../../core/errors";
import { readRecord, swapRecord } from "../../../core/record-store";
import { waitUntil } from "../../../core/timing";
import { containsAll } from "../gtids";
import { type OpenSession, withSession } from "../port";
import { applyDeclared, readDeclared } from "../provision";
import { readTransactions } from "../server";
import type { MysqlStatus } from "../status";
import { type AccountCopy, applyCopies, copiesDiffer, planCopies, readRecipient } from "./account-copies";
import { type AccountsRequest, type AccountsResult, followerCalls } from "./calls";
import { checksumOfAccounts, readDefiners, readSourceAccounts, type SourceAccount } from "./source-accounts";
import type { SourceWatch } from "./source-watch";
import type { UnloggedWrites } from "./unlogged";

const catchUpMs = 30_000;
const changeMs = 300_000;

interface Plan {
    copies?: AccountCopy[];
    differs: boolean;
    notes: string[];
}

export class FollowerAccounts {
    private read: { checksum: string; accounts: SourceAccount[] } | undefined;
    /** The copies that were last tried. Some may fail for good, and are not worth stopping replication for again. */
    private tried = "";

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
        private readonly watch: SourceWatch,
        private readonly unlogged: UnloggedWrites,
        /** Runs work on the primary while its channel applies nothing. */
        private readonly whilePaused: <T>(work: () => Promise<T>) => Promise<T>,
    ) {}

    /** On any member. */
    set({ after, copies, declared }: AccountsRequest): Promise<AccountsResult> {
        const { context, spec, clusterUid, self } = this.cache;
        return withSession(this.openSession, async (own) => {
            const hasApplied = async (): Promise<boolean> => containsAll((await readTransactions(own)).executed, after);
            if (!(await waitUntil(context.clock, hasApplied, catchUpMs))) throw new Error(`${self} is behind`);
            const wanted = declared ? await readDeclared(context, spec, clusterUid) : undefined;
            return this.unlogged.run(async (session) => ({
                notes: copies ? await applyCopies(session, copies) : [],
                // The source may yet create a database of the same name.
                definers: wanted ? await applyDeclared(session, { ...wanted, databases: [] }) : [],
            }));
        });
    }

    /** On the primary, for an update: the program's accounts and the source's. */
    async provision(): Promise<AccountsResult> {
        const { context, spec } = this.cache;
        const names = (await readDeclared(context, spec)).accounts.map(({ name }) => name);
        return this.change(await this.plan(names), true);
    }

    /** On the primary: the source's accounts, if they have changed. With `again`, what has failed is tried too. */
    async copy(again: boolean): Promise<string[]> {
        const { cache } = this;
        if (cache.record.replication?.accountsChanging) return (await this.provision()).notes;
        const plan = await this.plan([]);
        if (!plan.differs || (!again && JSON.stringify(plan.copies) === this.tried)) return plan.notes;
        const absent = await this.absentMembers();
        if (absent.length > 0)
            return [`The source's latest changes to accounts are not copied, as ${absent.join(", ")} is down.`];
        const { notes } = await this.change(plan, false);
        await cache.context.recordEvent(
            "AccountsCopied",
            ["Copied the source's changed accounts.", ...notes].join(" "),
        );
        return notes;
    }

    private async plan(declared: string[]): Promise<Plan> {
        const { watch } = this;
        const found = await watch
            .withSource(async (source) => {
                if (!watch.state) throw new Error(watch.error ?? "it has not answered yet");
                const checksum = await checksumOfAccounts(source);
                if (checksum !== this.read?.checksum)
                    this.read = { checksum, accounts: await readSourceAccounts(source) };
                return { accounts: this.read.accounts, definers: await readDefiners(source) };
            })
            .catch(messageOf);
        if (typeof found === "string")
            return { differs: false, notes: [`The source's accounts are as they were last copied (${found}).`] };
        const recipient = await withSession(this.openSession, (own) => readRecipient(own, declared));
        const { copies, notes } = planCopies(found.accounts, found.definers, recipient);
        return { copies, notes, differs: copiesDiffer(copies, recipient.copies) };
    }

    private async absentMembers(): Promise<string[]> {
        const reports = await this.cache.reports<MysqlStatus>();
        return this.cache.others.filter((name) => !reports.some(({ member, serving }) => member === name && serving));
    }

    private change({ copies, notes }: Plan, declared: boolean): Promise<AccountsResult> {
        const { cache } = this;
        return this.whilePaused(async () => {
            const { executed: after } = await withSession(this.openSession, readTransactions);
            const request = { after, copies, declared };
            await this.markChanging(true);
            const own = await this.set(request);
            for (const member of cache.others) {
                const address = cache.pod(member)?.status?.podIP ?? "";
                await cache.peers.call({ member, address }, followerCalls.setAccounts, request, changeMs);
            }
            await this.markChanging(undefined);
            this.tried = JSON.stringify(copies);
            return { ...own, notes: [...notes, ...own.notes] };
        });
    }

    /** A promotion changes the same record, so it cannot come while the members differ. */
    private async markChanging(accountsChanging: true | undefined): Promise<void> {
        const { context, self } = this.cache;
        for (let attempt = 0; attempt < 5; attempt++) {
            const record = await readRecord(context);
            if (!record?.replication?.source) throw new Error(`${self} follows no source`);
            const replication = { ...record.replication, accountsChanging };
            if (await swapRecord(context, record, { ...record, replication })) return;
        }
        throw new Error("the cluster record keeps changing");
    }
}
