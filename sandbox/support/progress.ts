const HEARTBEAT_MILLISECONDS = 30_000;

/** Writes to stderr, because stdout is for `eval`. */
export function report(message: string): void {
    console.error(`sandbox: ${message}`);
}

/** Announces slow work, and keeps showing that it is alive. */
export async function step<T>(title: string, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const elapsed = (): string => `${((performance.now() - start) / 1000).toFixed(1)} s`;
    report(`${title} ...`);
    const heartbeat = setInterval(() => report(`${title} ... ${elapsed()} so far`), HEARTBEAT_MILLISECONDS);
    try {
        const result = await work();
        report(`${title}: done in ${elapsed()}`);
        return result;
    } finally {
        clearInterval(heartbeat);
    }
}
