import { type RetryPolicy, StoreError, StoreRefusal } from "../../../backup/store";
import { messageOf } from "../../../core/errors";
import { systemClock } from "../../clock";
import type { Bucket, Page } from "./bucket";
import { failureIn, oneLine, RequestFailure } from "./failure";

const [firstPauseMs, longestPauseMs] = [500, 15_000];

/** Failures in a row. */
export interface Outage {
    /** Waits until the next attempt is due, or throws a `StoreError` if there is to be none. */
    endure(error: unknown): Promise<void>;
}

export interface Purpose {
    /** Whether a denial is a `StoreRefusal`. */
    changes?: true;
    /** Ends the attempts. */
    signal?: AbortSignal;
}

/** Repeats a bucket's requests while it is away, and words their failures. */
export class Requests {
    constructor(
        readonly name: string,
        readonly bucket: Bucket,
        private readonly policy: RetryPolicy,
    ) {}

    async run<T>(attempt: () => Promise<T>, purpose: Purpose = {}): Promise<T> {
        for (const outage = this.outage(purpose); ;) {
            try {
                return await attempt();
            } catch (error) {
                await outage.endure(error);
            }
        }
    }

    /** Each page is tried again by itself. */
    async all<Item>(firstPage: () => Promise<Page<Item>>, purpose?: Purpose): Promise<Item[]> {
        const items: Item[] = [];
        for (let next: Page<Item>["next"] = firstPage; next;) {
            const page: Page<Item> = await this.run(next, purpose);
            items.push(...page.items);
            next = page.next;
        }
        return items;
    }

    outage({ changes, signal }: Purpose): Outage {
        let [endMs, pauseMs] = [Infinity, firstPauseMs];
        return {
            endure: async (error) => {
                signal?.throwIfAborted();
                const { verdict, message, advice } = this.failureOf(error);
                const text = `${this.name} ${message}.${advice ? ` ${advice}` : ""}`;
                if (verdict === "denied" && changes) throw new StoreRefusal(text);
                const nowMs = systemClock.uptimeMs();
                endMs = Math.min(endMs, nowMs + this.policy.limitMs);
                if (verdict !== "away" || nowMs >= endMs) throw new StoreError(text);
                this.policy.onRetry?.(text);
                await systemClock.sleep(Math.min(pauseMs, Math.ceil(endMs - nowMs)));
                pauseMs = Math.min(2 * pauseMs, longestPauseMs);
                signal?.throwIfAborted();
            },
        };
    }

    private failureOf(error: unknown): RequestFailure {
        const known = failureIn(error) ?? this.bucket.explain(error);
        return known ?? new RequestFailure("fatal", `cannot be used (${oneLine(messageOf(error))})`);
    }
}
