// A sidecar's part in a take-over: what it observes of the old cluster, and the steps that it takes there.
import type { EtcdSpec } from "../../../contract/etcd";
import { joinsThroughOld, type TakeOverRecord } from "../../../contract/take-over";
import type { ClusterCache } from "../../../core/cluster-cache";
import { messageOf, onChange } from "../../../core/errors";
import { PeerCall } from "../../../core/peers";
import type { PeerRoute } from "../../../core/ports/network";
import { Stopwatch } from "../../../core/timing";
import { peerUrl } from "../config";
import { connectedPeerIds, readMetrics } from "../metrics-port";
import type { EtcdStatus, Server } from "../observation";
import type { ConnectEtcd, EtcdClient, Member } from "../port";
import { hexOf, isOld, markOld, ownerOf } from "./member-list";
import type { MemberTakeOver, TakeOverStatus, TakeOverStep, UnlistedUrl } from "./observation";
import { keepingAccess, OldCluster, type Target } from "./old-cluster";
import { startedSetup } from "./peer-files";
import { isSameSetup, type PeerSetup, peerSetupOf } from "./peer-setup";

const promoteCall = new PeerCall<{ id: string }>("promote");

export class TakeOverMember {
    readonly old: OldCluster;
    readonly routes: PeerRoute[];
    private readonly setup: PeerSetup;
    private readonly stopwatch: Stopwatch;
    private readonly logFailure = onChange((why) => this.cache.context.log(`cannot ask the old cluster: ${why}`));
    private revisionBefore: bigint | undefined;
    private urlIsListed = false;

    constructor(
        private readonly cache: ClusterCache<EtcdSpec>,
        private readonly etcd: EtcdClient,
        connect: ConnectEtcd,
    ) {
        const { context } = cache;
        this.old = new OldCluster(context, connect, keepingAccess(context));
        this.setup = startedSetup(context.disk);
        this.stopwatch = new Stopwatch(context.clock);
        this.routes = [promoteCall.route(({ id }) => this.promote(etcd, id))];
    }

    get needsRestart(): boolean {
        return !isSameSetup(this.setup, peerSetupOf(this.cache.record.takeOver, this.cache.self));
    }

    private get target(): Target {
        return { spec: this.cache.spec, known: this.cache.record.takeOver };
    }

    /** `members` is this member's own list, with the old ones marked. */
    async status(members: Member[] | undefined): Promise<TakeOverStatus> {
        const old = members?.filter(isOld);
        const connected = old?.length ? await this.connectedIds() : [];
        return {
            setup: this.setup,
            urlIsListed: this.ownUnlisted(members ?? []) === undefined,
            oldMembers: old?.map(({ name, id, isLearner }) => ({
                name,
                learner: isLearner,
                connected: connected.includes(hexOf(id)),
            })),
        };
    }

    async observe(takeOver: TakeOverRecord, server: Server | undefined): Promise<MemberTakeOver> {
        const { phase } = takeOver;
        const serves = server?.hasLeader && !server.learner;
        const fromOld = joinsThroughOld(takeOver) && !serves ? await this.askOld() : undefined;
        const settled = phase === "complete" && this.urlIsListed;
        const members = serves && !server.loginFailure && !settled ? await this.listMembers() : undefined;
        const leader = members?.find((entry) => isOld(entry) && entry.id === server?.leaderId);
        const seconds = this.stopwatch.seconds("an old member leads", leader !== undefined);
        const own = members && this.ownUnlisted(members);
        this.urlIsListed ||= members !== undefined && own === undefined;
        if (phase === "complete") this.old.close();
        return {
            phase,
            fromOld,
            oldLeader: leader && { member: leader, seconds },
            oldFollower: phase === "abandoning" && server?.leader ? await this.oldFollower(members) : undefined,
            unlisted: own ?? (members && server?.leader ? await this.peersUnlisted(takeOver, members) : undefined),
        };
    }

    /** Returns what the member is doing. */
    async act(step: TakeOverStep): Promise<string> {
        const { context, self } = this.cache;
        switch (step.do) {
            case "ask-for-promotion":
                await this.askForPromotion(step.id);
                return "promoted";
            case "take-old-leadership": {
                const { etcd } = await this.old.member(this.target, step.from);
                await etcd.call("Maintenance/MoveLeader", { id: step.id });
                await context.recordEvent("LeadershipTaken", `${self} took the leadership from ${step.from.name}.`);
                return "leading";
            }
            case "return-leadership":
                await this.etcd.call("Maintenance/MoveLeader", { id: step.to.id });
                await context.recordEvent("HandedOver", `${self} transferred the leadership to ${step.to.name}.`);
                return "leaving the old cluster";
            case "update-peer-url":
                await this.etcd.call("Cluster/MemberUpdate", { id: step.id, peerUrls: [step.url] });
                await context.recordEvent("PeerUrlUpdated", `The peer URL of ${step.member} is now ${step.url}.`);
                return "serving";
        }
    }

    /** A promotion goes to the leader itself, as a follower before 3.6.6 passes it on without the login. */
    private async askForPromotion(id: string): Promise<void> {
        const { cache, old, target } = this;
        const { members, status } = await old.view(target);
        const leader = members.find((entry) => entry.id === status.leader);
        if (!leader) throw new Error("the old cluster has no leader");
        if (isOld(leader)) await this.promote((await old.member(target, leader)).etcd, id);
        else {
            const address = cache.pod(leader.name)?.status?.podIP ?? "";
            await cache.peers.call({ member: leader.name, address }, promoteCall, { id }, 6000);
        }
        await cache.context.recordEvent("Promoted", `Promoted ${cache.self} to a voter.`);
    }

    private async promote(leader: EtcdClient, id: string): Promise<void> {
        await leader.call("Cluster/MemberPromote", { id });
    }

    private async askOld(): Promise<MemberTakeOver["fromOld"]> {
        const { context, spec, self } = this.cache;
        const { revisionBefore } = this;
        this.revisionBefore = undefined;
        const view = await this.old.view(this.target).catch((error: unknown) => this.logFailure(messageOf(error)));
        if (!view) return undefined;
        this.logFailure(undefined);
        this.revisionBefore = BigInt(view.status.header.revision);
        return { entry: view.members.find((entry) => ownerOf(context, spec, entry) === self), revisionBefore };
    }

    /** A URL only ever changes to https. */
    private ownUnlisted(members: Member[]): UnlistedUrl | undefined {
        return this.setup.scheme === "https" ? this.listedAsHttp(members, this.cache.self) : undefined;
    }

    /** The leader sends a snapshot to the listed URL, so a member that needs one would never serve and list its own. */
    private async peersUnlisted(
        { movedToHttps = [] }: TakeOverRecord,
        members: Member[],
    ): Promise<UnlistedUrl | undefined> {
        const moving = movedToHttps.filter(
            (member) => member !== this.cache.self && this.listedAsHttp(members, member),
        );
        const reports = await this.cache.reports<EtcdStatus>(moving);
        const moved = reports.find(({ takeOver }) => takeOver?.setup.scheme === "https");
        return moved && this.listedAsHttp(members, moved.member);
    }

    private listedAsHttp(members: Member[], member: string): UnlistedUrl | undefined {
        const { context, spec } = this.cache;
        const url = peerUrl(context, spec, member);
        const entry = members.find((each) => ownerOf(context, spec, each) === member);
        return entry && !entry.peerUrls.includes(url) ? { member, id: entry.id, url } : undefined;
    }

    private async oldFollower(members: Member[] = []): Promise<Member | undefined> {
        const connected = await this.connectedIds();
        return members.find((entry) => isOld(entry) && !entry.isLearner && connected.includes(hexOf(entry.id)));
    }

    private async connectedIds(): Promise<string[]> {
        return (await readMetrics(this.cache.context.network, connectedPeerIds)) ?? [];
    }

    private async listMembers(): Promise<Member[]> {
        const { members } = await this.etcd.call("Cluster/MemberList", { linearizable: false });
        return markOld(this.cache.context, this.cache.spec, members);
    }
}
