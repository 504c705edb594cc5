// One process of the agent, with a fake for each of its ports.
import { Termination } from "../../../agent/core/kubernetes/termination";
import { type PodContext, podContext } from "../../../agent/core/pod-context";
import type { Clock } from "../../../agent/core/ports/clock";
import type { Credentials, HttpReply, PeerRoute } from "../../../agent/core/ports/network";
import type { ClusterRecord } from "../../../agent/core/record";
import type { Member } from "../model/member";
import { epochMs, Process } from "../model/scheduler";
import { cluster, namespace } from "../model/stack";
import type { World } from "../model/world";
import { FakeApi } from "./api";
import { fakeDisk } from "./disk";
import { fakeNetwork } from "./network";
import { fakePki } from "./pki";

/** How V8 words a mistake in the code. The agent's loops would only log it and try again. */
const typeError = /is not a function|is not iterable|Cannot (read|set) properties|Cannot destructure/;

/** Ends the simulation, even if the agent catches the error. */
export function notSimulated(world: World, what: string): never {
    throw (world.scheduler.failure = new Error(`The simulation has no model of ${what}.`));
}

function fakeClock({ scheduler }: World, process: Process): Clock {
    const startedMs = scheduler.nowMs;
    return {
        uptimeMs: () => scheduler.nowMs - startedMs,
        now: () => new Date(epochMs + scheduler.nowMs),
        sleep: (milliseconds) => new Promise((resolve) => process.setTimer(milliseconds, resolve)),
        setTimer: (milliseconds, callback) => process.setTimer(milliseconds, callback),
    };
}

export class Agent {
    readonly process: Process;
    readonly api = new FakeApi(this);
    readonly context: PodContext;
    readonly sigterm: () => void;
    readonly httpHandlers = new Map<number, (url: string) => Promise<HttpReply>>();
    peerServer: { credentials: Credentials; routes: PeerRoute[] } | undefined;
    /** Set while it listens on the server's peer port. */
    peerListener: { credentials?: Credentials; tell: (headers: Record<string, unknown>) => void } | undefined;
    /** The newest record that the process has been given, by its volume or by a watch. */
    knownRecord: ClusterRecord | undefined;

    /** With no member, it is the update's Job. */
    constructor(
        readonly world: World,
        readonly member?: Member,
    ) {
        const pod = member?.pod;
        this.process = new Process(
            world.scheduler,
            member?.name ?? "job",
            () => pod?.frozen === true || pod?.sidecar === "frozen",
        );
        this.knownRecord = member?.marker?.record;
        const name = member?.name ?? `job-${world.newId()}`;
        const clock = fakeClock(world, this.process);
        const termination = new Termination(clock);
        this.sigterm = () => void termination.begin().then(() => this.process.kill());
        this.context = podContext(
            { cluster, namespace, pod: name, podUid: pod?.uid ?? name, address: pod?.address ?? name },
            {
                api: this.api,
                clock,
                disk: fakeDisk(this),
                network: fakeNetwork(this),
                pki: fakePki(this),
                log: (message) => this.log(message),
                randomUuid: () => String(world.newId()).padStart(8, "0"),
                uninterrupted: (work, limitMs) => termination.uninterrupted(work, limitMs),
                stopping: () => termination.begun,
            },
        );
    }

    private log(message: string): void {
        const { world, member, process } = this;
        world.log(`${process.name}: ${message}`);
        if (!member && !message.startsWith("Issued ")) world.progress = message;
        if (typeError.test(message)) world.scheduler.failure = new Error(`${process.name} logs "${message}".`);
    }
}
