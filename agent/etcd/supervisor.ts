import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { allTrusted, installed, splitPem } from "../certificates/credentials";
import type { Actions, Outcome, Supervisor } from "../cluster/engine";
import { votersOf } from "../cluster/record";
import { endRecovery } from "../cluster/record-store";
import { type EtcdDescription, leaseName, ports } from "../description";
import { fingerprint, readText } from "../files";
import { DisruptionLease } from "../kubernetes/lease";
import { crashOf, revisionOf } from "../kubernetes/pods";
import { log, messageOf } from "../log";
import type { Neighbourhood } from "../member/neighbourhood";
import type { Volume } from "../member/volume";
import { Stopwatch } from "../timing";
import { etcdActions, nameOf } from "./actions";
import { EtcdClient } from "./client";
import { clientScheme, disarmBootstrap, isForced } from "./config";
import {
    decideEtcd,
    type EtcdCondition,
    type EtcdObservation,
    type EtcdStep,
    needsPeers,
    refusesWrites,
    type Space,
} from "./decide";
import { readLoneFacts } from "./lone-facts";
import { startingTrustFile } from "./prepare";
import { alarmActions, alarmKinds, type Status } from "./protocol";

export function holdsData(volume: Volume): boolean {
    const wal = join(volume.data, "member", "wal");
    return existsSync(wal) && readdirSync(wal).some((name) => name.endsWith(".wal"));
}

const flagsOf = ({ config, clientTls }: EtcdDescription): string => JSON.stringify([config, clientTls]);

export class EtcdSupervisor implements Supervisor {
    readonly actions: Actions;
    private readonly etcd: EtcdClient;
    private readonly lease: DisruptionLease;
    private readonly startingTrust = readText(startingTrustFile) ?? "";
    private readonly stopwatch = new Stopwatch();
    private started: boolean;
    private defragmenting = false;
    private answeredAt = -Infinity;

    constructor(private readonly around: Neighbourhood<EtcdDescription>) {
        const { site, startedWith } = around;
        // Only the pod's own server can answer on its loopback, and a supplied certificate need not name localhost.
        this.etcd = new EtcdClient(`${clientScheme(startedWith)}://localhost:${ports.etcdClient}`, () => ({
            ...installed("agent"),
            rejectUnauthorized: false,
        }));
        this.lease = new DisruptionLease(site.api, leaseName(site.cluster), site.pod);
        this.actions = etcdActions(around, this.etcd);
        this.started = around.volume.marker()?.started === true;
    }

    ready(): boolean {
        // etcd's own probe passes for a new member up to 7 s before its client port answers.
        if (this.defragmenting) return this.around.others.length === 0;
        return performance.now() - this.answeredAt < 10_000;
    }

    accepts(authorities: string): boolean {
        return splitPem(authorities).some((authority) => this.startingTrust.includes(authority));
    }

    async condition(): Promise<EtcdCondition> {
        const { description, startedWith } = this.around;
        // A linearizable read shows that the member is in touch with a majority now, and not merely was.
        const [status, list] = await Promise.all([
            this.status(),
            this.etcd.call("Cluster/MemberList", { linearizable: true }, 1000).catch(() => undefined),
        ]);
        const serving = status !== undefined && !status.isLearner && list !== undefined;
        const lone = !serving || description.spread ? await readLoneFacts() : undefined;
        const trustChanged = this.startingTrust !== allTrusted() ? "the certificate authorities changed" : undefined;
        return {
            serving,
            leader: serving && status.leader === status.header.memberId,
            version: status?.version,
            roster: list?.members.map(nameOf),
            position: lone && String(lone.committed),
            restartFor: flagsOf(startedWith) !== flagsOf(description) ? "its flags changed" : trustChanged,
            remotePeersUp:
                description.spread && lone && lone.connectedPeers >= Object.keys(description.spread).length - 1,
            space: status && this.spaceOf(status),
            setup: this.setup(),
        };
    }

    async step(): Promise<Outcome> {
        const seen = await this.observe();
        const step = decideEtcd(seen);
        const { server } = seen;
        const serving = Boolean(server?.hasLeader && !server.learner);
        const role = server?.learner ? "learner" : !serving ? "none" : server?.leader ? "leader" : "follower";
        // A compaction frees space bit by bit, and a defragmentation in its midst would have to be repeated.
        const calm = this.stopwatch.seconds("worth", step.do === "defragment") > 3;
        if (step.do === "defragment" && !calm) return { state: "about to defragment", role, serving, pauseMs: 500 };
        if (step.do !== "defragment") await this.lease.release();
        if (this.stopwatch.seconds("uncounted", refusesWrites(seen)) > 5) await this.recountSpace();
        const state = step.do === "nothing" ? step.state : await this.act(step);
        const settled = step.do === "nothing" && serving && !seen.members.some(({ isLearner }) => isLearner);
        return { state, role, serving, pauseMs: settled ? 1000 : 200 };
    }

    private async observe(): Promise<EtcdObservation> {
        const { around, etcd } = this;
        const status = await this.status();
        if (status) this.answeredAt = performance.now();
        const leader = status !== undefined && status.leader === status.header.memberId;
        const hasLeader = status !== undefined && status.leader !== "0";
        const alarmed = hasLeader && !status.isLearner && status.errors.length > 0;
        const server = status && {
            id: status.header.memberId,
            hasLeader,
            leader,
            learner: status.isLearner,
            space: this.spaceOf(status),
            alarms: alarmed ? (await etcd.call("Maintenance/Alarm", { action: alarmActions.list })).alarms : [],
        };
        const crash = crashOf(around.pod(around.self), "etcd");
        return {
            self: around.self,
            voters: votersOf(around.record.seats),
            seated: around.seat !== undefined,
            terminating: around.terminating,
            setup: this.setup(),
            holdsData: server !== undefined || holdsData(around.volume),
            started: this.started,
            recovery: {
                asked: around.record.recoveringFrom === around.self,
                forced: around.record.recoveringFrom !== undefined && isForced(),
            },
            crash,
            server,
            members: leader ? (await etcd.call("Cluster/MemberList", { linearizable: false })).members : [],
            peers: needsPeers({ crash, server }) ? await around.reports<EtcdCondition>() : [],
        };
    }

    /** Returns what the member is doing. */
    private async act(step: Exclude<EtcdStep, { do: "nothing" }>): Promise<string> {
        const { around, etcd } = this;
        const { site } = around;
        switch (step.do) {
            case "mark-started":
                disarmBootstrap();
                around.volume.update({ started: true });
                this.started = true;
                return "serving";
            case "end-recovery":
                disarmBootstrap();
                await endRecovery(site, around.record);
                return "recovered";
            case "restart-pod":
                await around.restartPod(step.why);
                return "restarting";
            case "condemn-data":
                around.volume.update({ condemned: step.why });
                await around.restartPod(step.why);
                return "restarting";
            case "promote": {
                // etcd refuses until the learner has caught up.
                const promotion = etcd.call("Cluster/MemberPromote", { id: step.learner.id });
                if (await promotion.catch(() => undefined))
                    await site.announce("Promoted", `Promoted ${step.learner.name} to a voter.`);
                return "leading";
            }
            case "clear-alarm":
                await etcd.call("Maintenance/Alarm", { action: alarmActions.clear, ...step.alarm });
                await site.announce(
                    "AlarmCleared",
                    `Cleared the ${step.alarm.kind === alarmKinds.noSpace ? "NOSPACE" : "CORRUPT"} alarm.`,
                );
                return "leading";
            case "defragment":
                return this.defragment();
        }
    }

    private async defragment(): Promise<string> {
        // The step is decided once more with the Lease in hand, since its last holder may have taken a member away.
        if (!this.lease.held)
            return (await this.lease.acquire()) ? "defragmenting" : "waiting for its turn to defragment";
        this.defragmenting = true;
        try {
            await this.etcd.call("Maintenance/Defragment", {}, 1_800_000);
            await this.around.site.announce("Defragmented", `Defragmented ${this.around.self}.`);
        } finally {
            this.defragmenting = false;
            await this.lease.release();
        }
        return "defragmenting";
    }

    private async recountSpace(): Promise<void> {
        this.stopwatch.seconds("uncounted", false);
        await this.etcd.recountSpace().catch((error: unknown) => log(`cannot count free space: ${messageOf(error)}`));
    }

    private status(): Promise<Status | undefined> {
        return this.etcd.call("Maintenance/Status", {}, 1000).catch(() => undefined);
    }

    private spaceOf(status: Status): Space {
        const quota = Number(this.around.startedWith.config["quota-backend-bytes"]);
        return { size: Number(status.dbSize), inUse: Number(status.dbSizeInUse), quota };
    }

    private setup(): string {
        return fingerprint(revisionOf(this.around.pod(this.around.self)) + flagsOf(this.around.startedWith));
    }
}
