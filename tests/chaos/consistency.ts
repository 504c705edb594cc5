// Records a history beside a chaos run's writers, and judges it with the engine's own check.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Operation } from "../../sandbox/load/history/clients";
import { clientsAdvance, Recorder } from "../../sandbox/load/history/recorder";
import { messageOf } from "../../sandbox/support/wait";
import { Etcd } from "../cluster/support/etcd";
import type { Mysql } from "../cluster/support/mysql";
import { judgeAppends, type Row, selectRows } from "./appends";
import { buildChecker, judgeRegisters } from "./linearizability";

export interface ConsistencyCheck {
    /** Waits until the clients are answered again. On a whole cluster, that is through the Service and directly. */
    advances(seconds?: number): Promise<void>;
    stop(): Promise<unknown>;
    /** Stops the clients if they still run. `unknown` counts the operations that got no answer. */
    judge(): Promise<{ operations: number; unknown: number; problems: string[] }>;
}

const beatMs = 200;

async function startCheck<Entry extends Operation<unknown, unknown>>(
    recorder: Recorder<Entry>,
    answeredClients: number,
    problemsOf: (history: Entry[]) => Promise<string[]>,
): Promise<ConsistencyCheck> {
    const advances = (seconds?: number) => clientsAdvance(recorder.history, answeredClients, seconds);
    await advances().catch(async (error) => {
        await recorder.stop();
        throw error;
    });
    return {
        advances,
        stop: () => recorder.stop(),
        async judge() {
            const history = await recorder.stop();
            const problems = await problemsOf(history);
            if (problems.length > 0) {
                // A seed does not repeat the servers' timing, so this history may never come again.
                const file = join(mkdtempSync(join(tmpdir(), "quorate-chaos-")), "history.json");
                writeFileSync(file, JSON.stringify(history));
                console.log(`The clients' history is in ${file}`);
            }
            const unknown = history.filter(({ output }) => output === undefined).length;
            return { operations: history.length - unknown, unknown, problems };
        },
    };
}

async function startForEtcd(cluster: Etcd, hosts: string[], longestMinutes: number) {
    await buildChecker();
    // Each member has a client that never leaves it, since a member that is cut off is the one to serve stale reads.
    const routes = [[], ...hosts.map((host) => [host])];
    const target = { endpoint: cluster.endpoint, tls: await cluster.clientTls() };
    const answeredClients = 1 + (await cluster.names()).length;
    return startCheck(Recorder.etcd(target, { routes, beatMs, longestMinutes }), answeredClients, judgeRegisters);
}

async function startForMysql(cluster: Mysql, hosts: string[], longestMinutes: number) {
    const routes = [[], hosts, hosts.toReversed()];
    const target = await cluster.kubectl.secret(`${cluster.cluster}-user-app`);
    const rowsOf = async (member: string) => {
        // This waits until the member has caught up.
        await cluster.stored(member);
        const lines = (await cluster.on(member, selectRows(target.database))).split("\n").filter(Boolean);
        return lines.map((line) => line.split("\t").map(Number) as Row);
    };
    return startCheck(Recorder.mysql(target, { routes, beatMs, longestMinutes }), routes.length, async (history) => {
        const [stored, unread]: [Record<string, Row[]>, string[]] = [{}, []];
        for (const member of await cluster.names())
            await rowsOf(member).then(
                (rows) => (stored[member] = rows),
                (error) => unread.push(`${member}'s list could not be read: ${messageOf(error)}`),
            );
        return [...judgeAppends(history, stored), ...unread];
    });
}

/** Once for a cluster, while it is whole and at its smallest. `hosts` names every member that it may come to have. */
export function startConsistencyCheck(cluster: Etcd | Mysql, hosts: string[], longestMinutes: number) {
    return cluster instanceof Etcd
        ? startForEtcd(cluster, hosts, longestMinutes)
        : startForMysql(cluster, hosts, longestMinutes);
}
