import type { Readable } from "node:stream";
import type { StoreSpec } from "../contract/backup";
import { TerminalError } from "../core/errors";
import type { SecretContent } from "../core/kubernetes/secrets";
import type { Bytes } from "../core/ports/disk";

/** An error for which the store is at fault, and not the backup in it. */
export class StoreError extends TerminalError {}

/** The store answers, and does not allow the request: the credentials lack the permission, or the object is locked. */
export class StoreRefusal extends StoreError {}

/** How a request to a store that is away is repeated. */
export interface RetryPolicy {
    /** For how long, counted from the first of the failures in a row. */
    limitMs: number;
    /** Told of each failure after which the request is tried again. */
    onRetry?: (failure: string) => void;
}

/** Where backups are kept. Keys are paths with slashes, and folders' keys end in one. */
export interface Store {
    /** The store as a user would name it, for messages. */
    readonly name: string;
    /** The object appears whole or not at all. `mostBytes` is a bound on its size, from which parts are sized. */
    put(key: string, content: Bytes, mostBytes?: number): Promise<void>;
    /** The stream resumes after a break, and fails with a `StoreError` if it cannot. */
    get(key: string): Promise<Readable | undefined>;
    /** The names directly under a folder, in order, with no slash. */
    list(folder: string): Promise<string[]>;
    delete(key: string): Promise<void>;
    /**
     * Deletes what killed uploads left anywhere below the folder, if nothing was added to it since that time. Returns
     * their number. A store that expires them by itself has no such method.
     */
    pruneUnfinished?(folder: string, idleSince: Date): Promise<number>;
}

/** Reads the Secret that an argument names. If `pick` finds nothing in it, the error says what it `needs`. */
export type SecretReader = <T>(
    argument: string,
    name: string,
    needs: string,
    pick: (content: SecretContent) => T | undefined,
) => Promise<T>;

/** A kind of store, such as S3. */
export interface StoreKind {
    /** Undefined if the spec names a store of another kind. */
    open(spec: StoreSpec, readSecret: SecretReader, retries: RetryPolicy): Promise<Store> | undefined;
    /** How the `quorate` command names such a store. */
    commandLine: {
        /** Each flag with the placeholder of its value. The first flag chooses this kind, and the rest are optional. */
        flags: Record<string, string>;
        help?: string;
        open(values: Record<string, string | undefined>): Store;
    };
}
