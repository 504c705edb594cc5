// Simulated time. Processes run only when the scheduler answers a port call or fires a timer, one at a time.
import { ApiError } from "../../../agent/core/ports/kubernetes";
import { Random } from "../../support/random";

/** A failure that a fake means the agent to see. Any other error in a fake, but an `ApiError`, ends the simulation. */
export class PortError extends Error {}

export const connectionRefused = new PortError("connection refused");
export const connectionReset = new PortError("connection reset");
const timedOut = new PortError("no answer in time");

/** The reply to a request that is lost, so that the caller's timeout ends it. */
export const silence = (): Promise<never> => new Promise(() => {});

interface Task {
    owner: Process;
    /** The name under which the task can be held up. */
    name: string;
    run: (() => void) | undefined;
}

interface Timer extends Task {
    dueMs: number;
    isTimeout: boolean;
}

/** The time of day at which a history begins. */
export const epochMs = Date.parse("2030-01-01T00:00:00Z");

const mostTasksInRound = 20_000;

/** Node runs a tick that a promise has queued only once no promise can go further. */
const allAreWaiting = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));

export class Scheduler {
    nowMs = 0;
    random = new Random(0);
    /** One in so many requests and replies is a round late, and with 0 none is. */
    delayOdds = 0;
    /** Who stands still after so many more tasks, with whatever it has observed by then. */
    heldUp: { name: string; afterTasks: number } | undefined;
    /** An error from where the agent would have caught it. */
    failure: unknown;
    readonly ready: Task[] = [];
    readonly nextRound: Task[] = [];
    timers: Timer[] = [];

    constructor(private readonly afterTask: () => void) {}

    /** Moves the clock on, and runs all that is due in a random order. A sleep thus lasts at least one round. */
    async round(milliseconds: number): Promise<void> {
        this.nowMs += milliseconds;
        this.ready.push(...this.nextRound.splice(0));
        const [waiting, timeouts] = [[] as Timer[], [] as Timer[]];
        for (const timer of this.timers) {
            if (!timer.run || !timer.owner.alive) continue;
            (timer.dueMs > this.nowMs ? waiting : timer.isTimeout ? timeouts : this.ready).push(timer);
        }
        this.timers = waiting;
        // Timeouts come last and in order, so that a long round does not make a prompt answer late.
        timeouts.sort((a, b) => b.dueMs - a.dueMs);
        for (let count = 0, task; (task = this.takeReady() ?? timeouts.pop()); count++) {
            if (!task.run || !task.owner.alive) continue;
            if (task.owner.isFrozen() || (task.name === this.heldUp?.name && this.heldUp.afterTasks-- <= 0)) {
                this.nextRound.push(task);
                continue;
            }
            if (count > mostTasksInRound) throw new Error(`${task.name} loops without ever sleeping.`);
            task.run();
            await allAreWaiting();
            if (this.failure) throw this.failure;
            this.afterTask();
        }
    }

    private takeReady(): Task | undefined {
        const { ready } = this;
        if (ready.length <= 1) return ready.pop();
        const index = this.random.below(ready.length);
        const task = ready[index];
        ready[index] = ready[ready.length - 1]!;
        ready.pop();
        return task;
    }
}

/** A container's process, or a part of Kubernetes. Once it is killed, none of its calls acts or returns. */
export class Process {
    alive = true;
    private readonly connections = new Set<(error: Error) => void>();

    constructor(
        private readonly scheduler: Scheduler,
        readonly name: string,
        readonly isFrozen = (): boolean => false,
    ) {}

    get standsStill(): boolean {
        return this.isFrozen() || this.scheduler.heldUp?.name === this.name;
    }

    kill(): void {
        this.alive = false;
        for (const reset of this.connections) reset(connectionReset);
    }

    enqueue(run: () => void, name = this.name): void {
        const { scheduler } = this;
        (this.isLate() ? scheduler.nextRound : scheduler.ready).push({ owner: this, name, run });
    }

    setTimer(milliseconds: number, run: () => void, isTimeout = false): () => void {
        const dueMs = this.scheduler.nowMs + milliseconds;
        const timer: Timer = { owner: this, name: this.name, run, dueMs, isTimeout };
        this.scheduler.timers.push(timer);
        return () => (timer.run = undefined);
    }

    eachRound(work: () => void): void {
        this.setTimer(0, () => {
            work();
            this.eachRound(work);
        });
    }

    /** A port call. Anything may happen before `effect` runs, and again before the caller has its result. */
    request<T>(effect: () => T | Promise<T>, timeoutMs = Infinity, timeoutError: Error = timedOut): Promise<T> {
        return new Promise((resolve, reject) =>
            this.enqueue(() => {
                let result: T | Promise<T>;
                try {
                    result = effect();
                } catch (error) {
                    if (!(error instanceof PortError || error instanceof ApiError)) throw error;
                    return this.enqueue(() => reject(error));
                }
                if (!(result instanceof Promise)) {
                    if (!this.isLate()) return resolve(result);
                    return void this.setTimer(0, () => resolve(result));
                }
                const cancel = this.setTimer(timeoutMs, () => reject(timeoutError), true);
                result.then(
                    (value) => this.enqueue(() => (cancel(), resolve(value))),
                    (error) => this.enqueue(() => (cancel(), reject(error))),
                );
            }),
        );
    }

    /** Works on another process's request, which fails if this process is killed first. */
    serve<T>(work: (resolve: (value: T) => void, reject: (error: Error) => void) => void): Promise<T> {
        return new Promise((resolve, reject) => {
            this.connections.add(reject);
            this.enqueue(() =>
                work(
                    (value) => (this.connections.delete(reject), resolve(value)),
                    (error) => (this.connections.delete(reject), reject(error)),
                ),
            );
        });
    }

    private isLate(): boolean {
        const { delayOdds, random } = this.scheduler;
        return delayOdds > 0 && random.oneIn(delayOdds);
    }
}
