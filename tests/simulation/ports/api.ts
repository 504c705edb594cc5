// The API server as one agent sees it. Each write is shown to the invariants that it concerns.
import type { ConfigMap } from "kubernetes-types/core/v1";
import { claimName } from "../../../agent/contract/names";
import { ApiError, type Kind, type Kinds, type KubernetesApi } from "../../../agent/core/ports/kubernetes";
import { decodeRecord } from "../../../agent/core/stored-formats";
import { checkLabelPatch } from "../invariants/labels";
import { checkRecordChange } from "../invariants/record";
import { deletePod } from "../model/controller";
import { deleteClaim, forceDeletePod } from "../model/lost-nodes";
import type { Member } from "../model/member";
import { isAvailable } from "../model/pod-status";
import { silence } from "../model/scheduler";
import { cluster, namespace } from "../model/stack";
import { type Agent, notSimulated } from "./agent";

const timeoutMs = 5000;
const watchMs = 300_000;
const noAnswer = new ApiError(0, "the API server does not answer");

export class FakeApi implements KubernetesApi {
    readonly namespace = namespace;
    private readonly watches = new Set<() => void>();
    private lastFoundState: ConfigMap | undefined;

    constructor(private readonly agent: Agent) {}

    in(other: string): KubernetesApi {
        return other === namespace ? this : notSimulated(this.agent.world, "other namespaces");
    }

    now(): Date {
        return this.agent.context.clock.now();
    }

    get<K extends Kind>(kind: K, name: string): Promise<Kinds[K]> {
        const { world, member } = this.agent;
        // Each pass of the Job begins by reading the StatefulSet.
        if (!member && kind === "statefulsets") world.job!.look.begin();
        return this.request(() => world.api.get(kind, name));
    }

    find<K extends Kind>(kind: K, name: string): Promise<Kinds[K] | undefined> {
        const { world } = this.agent;
        return this.request(() => {
            if (kind === "persistentvolumeclaims") world.replacements.observed(this.ownerOf(name));
            if (kind === "configmaps") this.lastFoundState = world.api.find("configmaps", name);
            return world.api.find(kind, name);
        });
    }

    /** Events are not kept, since the agent logs each one too. */
    list(kind: Kind): Promise<never[]> {
        return this.request(() => (kind === "events" ? [] : notSimulated(this.agent.world, `listing ${kind}`)));
    }

    create(kind: Kind): Promise<void> {
        return this.request(() => void (kind === "events" || notSimulated(this.agent.world, `creating ${kind}`)));
    }

    apply(kind: Kind): Promise<void> {
        return notSimulated(this.agent.world, `applying ${kind}`);
    }

    patch<K extends Kind>(kind: K, name: string, body: object): Promise<Kinds[K]> {
        const { agent } = this;
        const { world, member } = agent;
        if (member?.pod?.freezesAt === kind) {
            Object.assign(member.pod, { frozen: true, freezesAt: undefined });
            world.tell(`${member.name}: freezes as it patches ${name}`);
        }
        return this.request(() => {
            const target = name === `${cluster}/scale` ? cluster : name;
            const before: any = world.api.find(kind, target);
            const after: any = world.api.patch(kind, target, body);
            if (kind === "pods") checkLabelPatch(agent, world.member(name), before, after);
            if (kind === "statefulsets") world.changed = true;
            if (kind === "configmaps" && after.data?.record !== before.data?.record) {
                const record = decodeRecord(after.data.record);
                checkRecordChange(agent, record);
                world.record = world.lastRecord = record;
                world.changed = true;
            }
            return after;
        });
    }

    evict(pod: string, uid: string | undefined): Promise<void> {
        const { world } = this.agent;
        return this.request(() => {
            if (world.api.get("pods", pod).metadata!.uid !== uid) throw new ApiError(409, "the uid differs");
            const member = world.member(pod);
            // The Job is judged by what it asks for, so that the PodDisruptionBudget hides no mistake.
            if (!this.agent.member) world.job!.look.checkStop(member);
            if (world.members.slice(0, world.scale).some((other) => other !== member && !isAvailable(world, other)))
                throw new ApiError(429, "Cannot evict pod as it would violate the pod's disruption budget.");
            if (this.agent.member) world.disruptions.begin("restart", member);
            deletePod(world, member, `evicted by ${this.agent.member ? "its sidecar" : "the Job"}`);
        });
    }

    delete(kind: Kind, name: string, uid: string | undefined, gracePeriodSeconds?: number): Promise<void> {
        const { world, member, process } = this.agent;
        if (member && kind === "persistentvolumeclaims") {
            return this.request(() => {
                world.replacements.checkClaimDeletion(this.ownerOf(name), uid);
                deleteClaim(world, this.ownerOf(name), uid);
            });
        }
        if (kind !== "pods") notSimulated(world, `deleting ${kind}`);
        return this.request(() => {
            const target = world.member(name);
            if (!target.pod || (uid !== undefined && target.pod.uid !== uid)) return;
            if (!member) world.job!.look.checkStop(target);
            if (gracePeriodSeconds === 0) return forceDeletePod(world, target);
            deletePod(world, target, `by ${process.name}`, gracePeriodSeconds);
        });
    }

    /** Events come in order, but each may be late, and all of an agent's watches can be held up together. */
    async *watch<K extends Kind>(kind: K, name: string): AsyncGenerator<Kinds[K] | undefined> {
        const { world, member, process } = this.agent;
        const events: (Kinds[K] | undefined)[] = [];
        let wake: (() => void) | undefined;
        let expired = false;
        // A watcher reads its object first.
        if (kind === "configmaps") this.learnRecord(this.lastFoundState);
        const stop = await this.request(() =>
            world.api.watch(kind, name, (object) => {
                if (!process.alive) return;
                events.push(object);
                wake?.();
            }),
        );
        const interrupt = (): void => wake?.();
        const cancel = process.setTimer(watchMs, () => ((expired = true), interrupt()));
        this.watches.add(interrupt);
        try {
            while (!expired) {
                await new Promise<void>((resolve) => {
                    wake = () => ((wake = undefined), process.enqueue(resolve, `${process.name} watches`));
                    if (events.length > 0) wake();
                });
                if (!world.reachesApi(member)) throw noAnswer;
                if (events.length === 0) continue;
                if (kind === "configmaps") this.learnRecord(events[0] as ConfigMap);
                yield events.shift();
            }
        } finally {
            this.watches.delete(interrupt);
            cancel();
            stop();
        }
    }

    /** Lets each watch find out whether the API server is still there. */
    interruptWatches(): void {
        for (const interrupt of this.watches) interrupt();
    }

    private ownerOf(claim: string): Member {
        return this.agent.world.members.find(({ name }) => claimName(name) === claim)!;
    }

    private learnRecord(state: ConfigMap | undefined): void {
        const { agent } = this;
        const record = state?.data?.record ? decodeRecord(state.data.record) : undefined;
        if (record && record.serial > agent.knownRecord!.serial) agent.knownRecord = record;
    }

    private request<T>(effect: () => T): Promise<T> {
        const { world, member, process } = this.agent;
        const send = (): T | Promise<T> => {
            if (member?.cut === "all" || member?.lacksApi) return silence();
            if (!world.apiUp) throw noAnswer;
            // A pod's token ends with the pod's object.
            if (member && world.orphans.includes(member)) throw new ApiError(401, "Unauthorized");
            return effect();
        };
        return process.request(send, timeoutMs, noAnswer);
    }
}
