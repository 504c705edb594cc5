// One round: faults that overlap, each held until writes have resumed, and then the cluster's own healing.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../sandbox/support/wait";
import type { Strike } from "./faults/fault";
import { type Harm, longestPause, majorityIsSound, type Measurement } from "./pauses";
import { type Draw, victimOf } from "./plan";
import type { Subject } from "./subject";

const now = () => performance.now();

export const say = (line: string) => console.log(`${new Date().toISOString().slice(11, 19)} ${line}`);

/** In seconds. */
const patience = {
    /** The kubelet waits up to five minutes before it restarts a container that has often died. */
    healing: 420,
    /** For writes to resume while a majority is sound. */
    allowed: 30,
    /** For writes, before a fault is lifted regardless. A near miss so gets a figure. */
    writes: 60,
};

interface Landed {
    draw: Draw;
    victim: string;
    struckAt: number;
    /** Absent for a fault that is over once it has landed. */
    liftedAt?: number;
    gaveUp: boolean;
}

export class Round {
    readonly measurements: Measurement[] = [];
    readonly problems: string[] = [];
    private readonly landed: Landed[] = [];
    private readonly attempted: { harms: Harm; victim: string }[] = [];
    private majorityLostAt = Infinity;
    private leader: string;

    constructor(
        private readonly subject: Subject,
        private readonly holdSeconds?: number,
        private readonly limits = patience,
        private readonly log = say,
    ) {}

    /** Fails only if the cluster does not heal. `measurements` and `problems` say how it went even then. */
    async play(draws: Draw[]) {
        const { nodes, leader } = await this.subject.layout();
        this.leader = leader;
        const members = Object.keys(nodes).slice(0, draws[0].fault.resizes ? 3 : undefined);
        const held: Promise<unknown>[] = [];
        for (const draw of draws) {
            await sleep(draw.afterMs);
            const victim = victimOf(draw, members, leader);
            this.attempted.push({ harms: draw.fault.harms, victim });
            if (!majorityIsSound(nodes, this.attempted)) this.majorityLostAt = Math.min(this.majorityLostAt, now());
            const failed = (what: string) => (error: unknown) =>
                void this.complain(`${draw.fault.name} (${victim}) ${what}: ${messageOf(error)}`);
            const struck = await this.land(draw, members, victim).catch(failed("did not land"));
            if (struck) held.push(this.hold(struck.landed).then(struck.lift).catch(failed("was not lifted")));
        }
        await Promise.all(held);
        try {
            await this.subject.heal(this.limits.healing);
        } finally {
            this.judge();
        }
    }

    private complain(problem: string) {
        this.problems.push(problem);
        this.log(problem);
    }

    /** An earlier fault may have taken the target away, so any but the first is attempted until that is back. */
    private async land(draw: Draw, members: string[], victim: string) {
        const { fault, lastingMs, variant } = draw;
        const deadline = now() + (this.landed.length > 0 ? this.limits.healing * 1000 : 0);
        for (;;) {
            const [struckAt, remedies] = [now(), [] as (() => unknown)[]];
            const lift = async () => {
                for (const remedy of remedies) await remedy();
            };
            const onLift: Strike["onLift"] = (remedy) => void remedies.push(remedy);
            try {
                await fault.land({ subject: this.subject, members, victim, lastingMs, variant, onLift });
            } catch (error) {
                await lift();
                if (now() >= deadline) throw error;
                await sleep(1000);
                continue;
            }
            const landed: Landed = { draw, victim, struckAt, gaveUp: false };
            this.landed.push(landed);
            const role = this.roleOf(landed);
            this.log(`${fault.name} (${role ? `${victim}, ${role}, ` : ""}${lastingMs} ms, ${variant})`);
            return { landed, lift };
        }
    }

    /** Returns when the fault may be lifted: once writes go on in spite of it, or no majority is sound. */
    private async hold(landed: Landed) {
        const { fault, lastingMs } = landed.draw;
        if (fault.holdSeconds === undefined) return;
        const [start, holdMs] = [now(), (this.holdSeconds ?? fault.holdSeconds) * 1000];
        while (this.majorityLostAt === Infinity) {
            const since = Math.max(start + holdMs, this.landed.at(-1).struckAt);
            // More than one, since a write that was under way says nothing.
            if (this.subject.acknowledgedAt.at(-3) > since) break;
            const lastMoment = Math.max(this.subject.acknowledgedAt.at(-1) ?? 0, this.landed.at(-1).struckAt);
            if ((landed.gaveUp = now() - lastMoment > this.limits.writes * 1000)) break;
            await sleep(50);
        }
        if (this.majorityLostAt < Infinity) await sleep(Math.max(0, start + lastingMs - now()));
        landed.liftedAt = now();
    }

    private roleOf({ draw, victim }: Landed): Measurement["victim"] {
        if (draw.fault.harms === "all" || draw.fault.harms === "margin") return undefined;
        return victim === this.leader ? "leader" : "follower";
    }

    private judge() {
        const [end, { acknowledgedAt }] = [now(), this.subject];
        // Each further fault gives the cluster its time anew.
        const moments = [...acknowledgedAt, ...this.landed.map(({ struckAt }) => struckAt)];
        for (const landed of this.landed) {
            const { draw, struckAt, liftedAt = end, gaveUp } = landed;
            const sound = this.majorityLostAt > liftedAt;
            this.measurements.push({
                fault: draw.fault.name,
                victim: this.roleOf(landed),
                circumstance: !sound ? "no sure majority" : this.landed.length > 1 ? "with others" : "alone",
                seconds: sound
                    ? longestPause(moments, struckAt, liftedAt)
                    : longestPause(acknowledgedAt, struckAt, end),
                gaveUp,
            });
        }
        const during = this.landed.filter(({ struckAt }) => struckAt < this.majorityLostAt);
        if (during.length === 0) return;
        const pause = longestPause(moments, during[0].struckAt, Math.min(this.majorityLostAt, end));
        if (pause <= this.limits.allowed) return;
        const causes = during.map((each) => [each.draw.fault.name, this.roleOf(each)].filter(Boolean).join(" on the "));
        this.complain(`no write for ${pause.toFixed(1)} s with a majority sound, after ${causes.join(" and ")}`);
    }
}
