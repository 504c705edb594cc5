/** An error that retrying will not cure. Its message is written for the user, and it ends the process or the update. */
export class TerminalError extends Error {}

/** The message alone: a driver's error object can carry the statement, and with it a password. */
export function messageOf(error: unknown): string {
    if (error instanceof AggregateError) return error.errors.map(messageOf).join("; ");
    return error instanceof Error ? error.message : String(error);
}

/** Calls `tell` only when the message differs from the one before, so that a loop does not repeat itself. */
export function onChange(tell: (message: string) => void): (message: string | undefined) => void {
    let last: string | undefined;
    return (message) => {
        if (message !== undefined && message !== last) tell(message);
        last = message;
    };
}
