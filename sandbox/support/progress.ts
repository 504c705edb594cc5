const HEARTBEAT_MILLISECONDS = 30_000;

export interface Step {
    readonly title: string;
    /** Whether an earlier run has done the work, so that the step takes no time and is not shown. */
    readonly cached?: boolean;
    run(): Promise<unknown>;
}

/** Writes to stderr, because stdout is for `eval`. */
export function report(message: string): void {
    console.error(`sandbox: ${message}`);
}

/** Announces slow work, and keeps showing that it is alive. */
async function announced(title: string, step: Step, say: typeof report): Promise<void> {
    const start = performance.now();
    const elapsed = (): string => `${((performance.now() - start) / 1000).toFixed(1)} s`;
    say(`${title} ...`);
    const heartbeat = setInterval(() => say(`${title} ... ${elapsed()} so far`), HEARTBEAT_MILLISECONDS);
    try {
        await step.run();
        say(`${title}: done in ${elapsed()}`);
    } finally {
        clearInterval(heartbeat);
    }
}

/** Runs the steps in order, and shows which of how many is running. A step that several others need runs once. */
export async function runSteps(steps: readonly Step[], say = report): Promise<void> {
    const distinct = steps.filter(({ title }, index) => steps.findIndex((step) => step.title === title) === index);
    const shown = distinct.filter(({ cached }) => !cached);
    for (const step of distinct) {
        const counter = shown.length > 1 ? `step ${shown.indexOf(step) + 1} of ${shown.length}: ` : "";
        await (step.cached ? step.run() : announced(counter + step.title, step, say));
    }
}
