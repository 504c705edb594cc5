// Runs a workload in this process, where a test can plant a bug in its clients.
import { type Client, type Operation, runClients, type Workload } from "../../../sandbox/load/history/clients";

export const beatMs = 20;

/** The same clients, but they send by way of `faulty`. */
export function planted<Input, Output>(
    workload: Workload<Input, Output>,
    faulty: (send: Client<Input, Output>["send"]) => Client<Input, Output>["send"],
): Workload<Input, Output> {
    return () => {
        const { next, send } = workload();
        return { next, send: faulty(send) };
    };
}

export async function historyDuring<Input, Output>(
    workload: Workload<Input, Output>,
    routes: string[][],
    work: (history: Operation<Input, Output>[]) => Promise<unknown>,
) {
    const [history, stop] = [[] as Operation<Input, Output>[], new AbortController()];
    const clients = runClients(workload, { routes, beatMs }, (operation) => history.push(operation), stop.signal);
    try {
        await work(history);
    } finally {
        stop.abort();
        await clients;
    }
    return history;
}
