// An etcd on restored data, inside a Job's pod.
import type { BackupContext } from "../../backup/engine-backup";
import { etcdPorts, type EtcdSpec } from "../../contract/etcd";
import { TerminalError } from "../../core/errors";
import { waitUntil } from "../../core/timing";
import { passesReadiness } from "./metrics-port";

export async function withScratchServer<T>(
    { context, spec }: BackupContext<EtcdSpec>,
    directory: string,
    flags: string[],
    use: () => Promise<T>,
): Promise<T> {
    const shared = ["quota-backend-bytes", "bcrypt-cost"].filter((flag) => flag in spec.config);
    const server = context.startProgram("/usr/local/bin/etcd", [
        `--data-dir=${directory}`,
        `--listen-metrics-urls=http://127.0.0.1:${etcdPorts.metrics}`,
        ...shared.map((flag) => `--${flag}=${String(spec.config[flag])}`),
        ...flags,
    ]);
    try {
        const ready = await waitUntil(
            context.clock,
            async () => !server.running || (await passesReadiness(context.network, 5000)),
            600_000,
        );
        if (!server.running) await server.ended;
        if (!ready) throw new TerminalError("etcd does not become ready on the restored data.");
        return await use();
    } finally {
        // etcd exits with the signal that stops it, which is no failure.
        await server.stop().catch(() => undefined);
    }
}
