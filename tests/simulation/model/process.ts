/** One pass of a loop. At each `yield` anything else may happen, and the process may be killed. */
export type Pass = Generator<void, unknown, void>;

/** A loop that runs in a pod or in Kubernetes, and advances only when it is given a turn. */
export class Process {
    private current: Pass | undefined;

    constructor(
        readonly name: string,
        private readonly pass: () => Pass | void,
    ) {}

    /** Runs up to the next `yield`. Returns whether the pass has ended. */
    turn(): boolean {
        this.current ??= this.pass() ?? undefined;
        if (this.current?.next().done) this.current = undefined;
        return this.current === undefined;
    }
}
