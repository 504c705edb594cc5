/** A member's data: its last write, which leads back through all earlier ones. Equal data is the same object. */
export interface Log {
    length: number;
    previous?: Log;
    /** Taken by a shrunken MySQL group before its sidecar could fence it, and so only as safe as that group's disks. */
    unfenced?: boolean;
    /** Set once a client has been told of the write, and kept even if a recovery takes the write back. */
    wasAcknowledged?: boolean;
}

export const emptyLog: Log = { length: 0 };

export const append = (previous: Log, unfenced = false): Log => ({ length: previous.length + 1, previous, unfenced });

export function includes(log: Log, part: Log): boolean {
    while (log.length > part.length) log = log.previous!;
    return log === part;
}

export function sharedPart(log: Log, other: Log): Log {
    while (!includes(other, log)) log = log.previous!;
    return log;
}
