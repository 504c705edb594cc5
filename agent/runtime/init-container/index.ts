// The init container: settles how this member starts, and leaves its server's configuration behind.
import type { ClusterSpec } from "../../contract/spec";
import { joinsThroughOld } from "../../contract/take-over";
import { saveStartingSpec } from "../../core/cluster-cache";
import { decideStart, type Start, type StartObservation, type StartStep } from "../../core/decide/start";
import type { Engine } from "../../core/engine";
import { messageOf, TerminalError } from "../../core/errors";
import { writeHosts } from "../../core/hosts";
import { Peers } from "../../core/peers";
import { type PodContext, specOf } from "../../core/pod-context";
import type { PeerServer } from "../../core/ports/network";
import { bootstrapRecord, type ClusterRecord, firstDataKey, withMembership } from "../../core/record";
import { readRecord, readVolumeInfos, restoreRecord, swapRecord, writeOwnVolumeInfo } from "../../core/record-store";
import { Volume } from "../../core/volume";
import { growOwnClaim } from "../../core/volume-expansion";
import { install, installed } from "../../tls/credentials";
import { ensureMemberCertificates } from "../../tls/renewal";
import { PodState } from "../pod-state";
import { type Leader, makeRoomToJoin, type Wait } from "./join-space";
import { receiveRestore } from "./restore-receiver";

interface Observed<S> {
    spec: S;
    seen: StartObservation;
    leader?: Leader;
    /** Why a member that must join cannot reach the cluster that is taken over. */
    oldClusterFailure?: string;
}

class InitContainer<S extends ClusterSpec> {
    private readonly peers: Peers;
    private readonly volume: Volume;
    private readonly state: PodState;
    private receiver: PeerServer | undefined;
    private checkServer: PeerServer | undefined;
    private toldOfFault = false;

    constructor(
        private readonly context: PodContext,
        private readonly engine: Engine<S>,
    ) {
        this.peers = new Peers(context.network);
        this.volume = new Volume(context, engine.volumePath);
        this.state = new PodState(context);
    }

    async run(): Promise<void> {
        const { clock } = this.context;
        for (;;) {
            const outcome = await this.reconcile().catch(async (error: unknown) => {
                if (!(error instanceof TerminalError)) return `waiting: ${messageOf(error)}`;
                await this.context.recordEvent("Refused", error.message);
                throw error;
            });
            if (outcome === true) return;
            if (outcome === false) continue;
            const { state, fault }: Wait = typeof outcome === "string" ? { state: outcome } : outcome;
            await this.state.show(state, "starting", fault);
            // Initial members wait for each other only for moments. A longer wait may last until a person comes.
            await clock.sleep(fault ? 3000 : clock.uptimeMs() < 10_000 ? 100 : 1000);
        }
    }

    /** True when the server can start, false after a step towards that, or what the member waits for. */
    private async reconcile(): Promise<boolean | string | Wait> {
        const observed = await this.observe();
        const step = decideStart(observed.seen);
        if (step.do === "fail") throw new TerminalError(step.why);
        if (step.do === "wait") return [step.why, observed.oldClusterFailure].filter(Boolean).join(". ");
        if (step.do === "start") return this.start(observed, step.start);
        if (step.do === "await-restore") {
            await this.installCertificates(observed.spec);
            this.receiver ??= receiveRestore(this.context, this.volume);
            return "waiting for the update to restore the data";
        }
        if (step.do === "await-checks") return this.awaitChecks(observed.spec);
        await this.act(observed, step);
        return false;
    }

    private async awaitChecks(spec: S): Promise<string> {
        const { context } = this;
        await this.installCertificates(spec);
        const credentials = installed(context.disk, "agent");
        this.checkServer ??= context.network.servePeers(
            context.pod,
            credentials,
            this.engine.takeOver?.checkRoutes(context) ?? [],
        );
        this.checkServer.setCredentials(credentials);
        return "waiting for the update to check the old cluster";
    }

    /** Resolves to why the old cluster does not serve, if it does not. */
    private async oldClusterFailure(spec: S, record: ClusterRecord): Promise<string | undefined> {
        return this.engine.takeOver?.reachOldCluster(this.context, spec, record).then(
            () => undefined,
            (error: unknown) => `The old cluster does not serve: ${messageOf(error)}`,
        );
    }

    private async observe(): Promise<Observed<S>> {
        const { context, volume } = this;
        const spec = specOf<S>(await context.statefulSet());
        const record = await readRecord(context);
        const marker = volume.marker();
        const holdsData = marker !== undefined && this.engine.holdsData(volume);
        // A member that resumes must not wait for peers that do not answer.
        const resumes =
            holdsData && !marker.setAsideReason && record?.memberships[context.pod]?.volume === marker.volume;
        const leader = record && marker && !resumes ? await this.findLeader(spec, record) : undefined;
        const asksOld = record && joinsThroughOld(record.takeOver) && marker !== undefined && !resumes && !leader;
        const oldClusterFailure = asksOld ? await this.oldClusterFailure(spec, record) : undefined;
        // Members in other Kubernetes clusters have no agent to ask here, so the engine checks them when it joins.
        const servesElsewhere = asksOld ? oldClusterFailure === undefined : spec.spread !== undefined && !holdsData;
        const seen: StartObservation = {
            self: context.pod,
            desired: context.members(spec, spec.replicas),
            version: spec.version,
            marker,
            holdsData,
            foreignFiles: volume.foreignFiles(),
            record,
            volumes: await readVolumeInfos(context, context.members(spec)),
            othersServe: leader !== undefined || servesElsewhere,
            restore: firstDataKey(spec),
            takesOver: spec.takeOver !== undefined,
        };
        return { spec, seen, leader, oldClusterFailure };
    }

    /** A step that loses a race for the record does nothing, and the next observation shows why. */
    private async act(
        { spec, leader, seen: { record, marker, holdsData } }: Observed<S>,
        step: Exclude<StartStep, { do: "fail" | "wait" | "start" | "await-restore" | "await-checks" }>,
    ): Promise<void> {
        const { context, volume } = this;
        const { pod } = context;
        switch (step.do) {
            case "renew-volume": {
                // On a full volume not even the marker could be written.
                if (marker) await this.makeRoom(spec, leader);
                const movedTo = volume.renew(pod);
                const kept = movedTo ? ` What was there is kept in ${movedTo}.` : "";
                if (step.why)
                    await context.recordEvent("DataSetAside", `${pod} starts empty, because ${step.why}.${kept}`);
                return;
            }
            case "write-volume-info":
                return writeOwnVolumeInfo(context, { volume: marker?.volume ?? "", holdsData, record: marker?.record });
            case "bootstrap": {
                const first = bootstrapRecord(context.randomUuid(), step.initialMembers, spec, context.clock.now());
                if (await swapRecord(context, undefined, { ...first, restored: step.restored })) {
                    const members = Object.keys(step.initialMembers).join(", ");
                    await context.recordEvent("Founded", `Bootstrapped the cluster with ${members}.`);
                }
                return;
            }
            case "adopt-restore":
                volume.update({ record });
                if (!volume.adoptIncoming()) volume.renew(pod);
                return;
            case "restore-record":
                return restoreRecord(context, record, step.record, "its volumes");
            case "bind-volume":
                if (record && (await swapRecord(context, record, withMembership(record, pod, step.membership)))) {
                    await context.recordEvent("Joining", `${pod} joins with an empty volume.`);
                }
                return;
        }
    }

    private async start({ spec, seen, leader }: Observed<S>, start: Start): Promise<boolean | Wait> {
        const { context, volume, peers } = this;
        const { record, marker, holdsData } = seen;
        if (!record || !marker) return false;
        // The record is copied to the volume and its claim before any data, so that nobody takes it for an unused one.
        volume.update({ record, setAsideReason: undefined });
        await writeOwnVolumeInfo(context, { volume: marker.volume, holdsData, record });
        if (!holdsData && record.storage) await growOwnClaim(context, record.storage);
        const wait = start === "join" ? await this.makeRoom(spec, leader) : undefined;
        if (wait) return this.tellOf(wait);
        await this.installCertificates(spec);
        await this.engine.prepare({ context, spec, record, volume, peers, leader, start });
        writeHosts(context, spec, await this.addresses(record));
        saveStartingSpec(context.disk, spec);
        await this.state.show(`starting (${start})`);
        return true;
    }

    private makeRoom(spec: S, leader: Leader | undefined): Promise<Wait | undefined> {
        const { context, volume, peers } = this;
        return makeRoomToJoin({ context, volume, peers }, spec, leader);
    }

    private async tellOf(wait: Wait): Promise<Wait> {
        const { context } = this;
        if (wait.fault && !this.toldOfFault) {
            this.toldOfFault = true;
            await context.recordEvent("NoRoomToJoin", `${context.pod} cannot join: ${wait.state}`);
        }
        return wait;
    }

    private async installCertificates(spec: S): Promise<void> {
        const { disk } = this.context;
        const { credentials } = await ensureMemberCertificates(this.context, spec);
        for (const [use, issued] of credentials) install(disk, use, issued);
        this.peers.setCredentials(installed(disk, "agent"));
    }

    private async addresses(record: ClusterRecord): Promise<Map<string, string>> {
        const members = Object.keys(record.memberships);
        const pods = await Promise.all(members.map((member) => this.context.api.find("pods", member)));
        return new Map(
            pods.flatMap((pod) => (pod?.status?.podIP ? [[pod.metadata?.name ?? "", pod.status.podIP]] : [])),
        );
    }

    private async findLeader(spec: S, record: ClusterRecord): Promise<Leader | undefined> {
        await this.installCertificates(spec);
        const others = [...(await this.addresses(record))].filter(([member]) => member !== this.context.pod);
        const answers = others.map(async ([member, address]) => {
            const report = await this.peers.report(member, address);
            if (!report?.leader || !report.serving) throw new Error(`${member} does not lead`);
            return { member, address, history: report.history };
        });
        return Promise.any(answers).catch(() => undefined);
    }
}

/** Resolves when the server can start. */
export function runInitContainer<S extends ClusterSpec>(context: PodContext, engine: Engine<S>): Promise<void> {
    return new InitContainer(context, engine).run();
}
