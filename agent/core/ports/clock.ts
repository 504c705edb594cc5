export interface Clock {
    /** Milliseconds since this process started. It never steps back, so durations are measured with it. */
    uptimeMs(): number;
    /** The node's time of day, which may be wrong. Certificates go by `KubernetesApi.now`. */
    now(): Date;
    sleep(milliseconds: number): Promise<void>;
    /** Calls `callback` once, after at least that long. Returns a function that cancels the call. */
    setTimer(milliseconds: number, callback: () => void): () => void;
}
