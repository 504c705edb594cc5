// A follower's accounts. The primary works out the changes, and every member makes them outside the binary log.
import type { MysqlSpec } from "../../../contract/mysql";
import type { ReplicationRecord } from "../../../contract/replication";
import type { ClusterCache } from "../../../core/cluster-cache";
import { messageOf } from "../../../core/errors";
import { readRecord, swapRecord } from "../../../core/record-store";
import { waitUntil } from "../../../core/timing";
import { containsAll } from "../gtids";
import { type OpenSession, type Session, withSession } from "../port";
import { applyDeclared, readDeclared } from "../provision";
import { readTransactions } from "../server";
import type { MysqlStatus } from "../status";
import { type AccountCopy, applyCopies, copiesDiffer, planCopies, readRecipient } from "./account-copies";
import { type AccountsRequest, type AccountsResult, followerCalls } from "./calls";
import { readSource, readSourceChannels } from "./source";
import { checksumOfAccounts, readDefiners, readSourceAccounts, type SourceAccount } from "./source-accounts";
import type { SourceWatch } from "./source-watch";
import type { UnloggedWrites } from "./unlogged";

const catchUpMs = 30_000;
const changeMs = 90_000;

interface Accounts {
    accounts: SourceAccount[];
    definers: string[];
}

async function readOwnCopies(own: Session): Promise<Accounts> {
    const isCopy = ({ metadata }: SourceAccount): boolean => metadata?.quorateCopy !== undefined && !metadata.quorate;
    return { accounts: (await readSourceAccounts(own)).filter(isCopy), definers: await readDefiners(own) };
}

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
        const found = await this.watch.withSource((source) => this.readSource(source)).catch(messageOf);
        const unread =
            typeof found === "string" ? [`The source's accounts are as they were last copied (${found}).`] : [];
        return withSession(this.openSession, async (own) => {
            const fromSource = typeof found === "object" ? found : undefined;
            // After a change that was cut short the members must agree again, so the primary's copies then count.
            const mends = !fromSource && (await readRecord(this.cache.context))?.replication?.accountsChanging;
            const { accounts, definers = [] } = (mends ? await readOwnCopies(own) : fromSource) ?? {};
            if (!accounts) return { differs: false, notes: unread };
            const recipient = await readRecipient(own, declared);
            const { copies, notes } = planCopies(accounts, definers, recipient);
            return { copies, notes: [...unread, ...notes], differs: copiesDiffer(copies, recipient.copies) };
        });
    }

    /** Undefined while the source's accounts are the older ones, being its copies of this cluster's. */
    private async readSource(source: Session): Promise<Accounts | undefined> {
        const { watch, cache } = this;
        if (!watch.state) throw new Error(watch.error ?? "it has not answered yet");
        if ((await readRecord(cache.context))?.replication?.demoted) {
            const { executed } = await withSession(this.openSession, readTransactions);
            const replicates = (await readSourceChannels(source)).some(({ running }) => running);
            const { readOnly, executed: theirs } = await readSource(source);
            if ((replicates && readOnly) || !containsAll(theirs, executed)) return undefined;
            await this.changeRecord({ demoted: undefined });
        }
        const checksum = await checksumOfAccounts(source);
        if (checksum !== this.read?.checksum) this.read = { checksum, accounts: await readSourceAccounts(source) };
        return { accounts: this.read.accounts, definers: await readDefiners(source) };
    }

    private async absentMembers(): Promise<string[]> {
        const reports = await this.cache.reports<MysqlStatus>();
        return this.cache.others.filter((name) => !reports.some(({ member, serving }) => member === name && serving));
    }

    private async change({ copies, notes }: Plan, declared: boolean): Promise<AccountsResult> {
        const { cache } = this;
        const absent = await this.absentMembers();
        if (absent.length > 0) throw new Error(`the accounts cannot be changed while ${absent.join(", ")} is down`);
        return this.whilePaused(async () => {
            const { executed: after } = await withSession(this.openSession, readTransactions);
            const request = { after, copies, declared };
            await this.changeRecord({ accountsChanging: true });
            const own = await this.set(request);
            for (const member of cache.others) {
                const address = cache.pod(member)?.status?.podIP ?? "";
                await cache.peers.call({ member, address }, followerCalls.setAccounts, request, changeMs);
            }
            // A promotion changes the same record, so it cannot come while the members differ.
            await this.changeRecord({ accountsChanging: undefined });
            this.tried = JSON.stringify(copies);
            return { ...own, notes: [...notes, ...own.notes] };
        });
    }

    private async changeRecord(change: ReplicationRecord): Promise<void> {
        const { context, self } = this.cache;
        for (let attempt = 0; attempt < 5; attempt++) {
            const record = await readRecord(context);
            if (!record?.replication?.source) throw new Error(`${self} follows no source`);
            const replication = { ...record.replication, ...change };
            if (await swapRecord(context, record, { ...record, replication })) return;
        }
        throw new Error("the cluster record keeps changing");
    }
}
