// The native sidecar: everything that cannot wait for a person.
import { createServer } from "node:http";
import { allTrusted, installed } from "../certificates/credentials";
import type { Engine, Supervisor } from "../cluster/engine";
import { servePeers } from "../cluster/peers";
import type { Site } from "../cluster/site";
import { type Description, ports, probePaths } from "../description";
import { fingerprint } from "../files";
import { log, messageOf } from "../log";
import { serveMetrics } from "../metrics/server";
import { becomes, repeat, sleep } from "../timing";
import { Neighbourhood } from "./neighbourhood";
import { PodState } from "./pod-state";
import { keepCertificates, keepRecord } from "./upkeep";

/** kube-proxy takes up to a second to stop sending new connections to a pod. */
const drainMs = 1500;

async function beforeStop(around: Neighbourhood<Description>, supervisor: Supervisor): Promise<void> {
    // Anyone can reach this port, so the API server's word is taken that the pod is stopping, and not the caller's.
    if (!(await becomes(() => around.terminating, 1000)) || around.beingDestroyed) return;
    if (!(await supervisor.condition()).serving) return;
    await supervisor.actions.handOver({}).catch((error: unknown) => log(`cannot hand over: ${messageOf(error)}`));
    await sleep(drainMs);
}

function serveProbes(around: Neighbourhood<Description>, supervisor: Supervisor): void {
    createServer((request, response) => {
        const answer = (status: number): void => void response.writeHead(status).end();
        if (request.url === probePaths.alive) answer(200);
        else if (request.url === probePaths.ready) answer(around.seat && supervisor.ready() ? 200 : 503);
        else if (request.url === probePaths.stop)
            void beforeStop(around, supervisor).then(
                () => answer(200),
                () => answer(503),
            );
        else answer(404);
    }).listen(ports.probes);
}

export function runSidecar<D extends Description>(site: Site, engine: Engine<D>): Promise<never> {
    const around = new Neighbourhood<D>(site);
    const supervisor = engine.supervise(around);
    around.peers.trust(installed("agent"));
    const server = servePeers(
        around.self,
        installed("agent"),
        {
            ...supervisor.actions,
            // Clients wait until the labels have followed.
            handOver: (request) => supervisor.actions.handOver(request).finally(() => loop.hurry()),
            report: async () => {
                // Read before the condition, so that a report never claims to be newer than what it compared.
                const { revision } = around.description;
                const trust = fingerprint(allTrusted());
                return {
                    ...(await supervisor.condition()),
                    member: around.self,
                    volume: around.volumeId,
                    revision,
                    trust,
                };
            },
        },
        supervisor.streams,
    );
    serveProbes(around, supervisor);
    serveMetrics(around, supervisor);
    keepCertificates(around, supervisor, server);

    let serving = false;
    keepRecord(
        around,
        () => engine.holdsData(around.volume),
        () => serving,
    );
    const state = new PodState(site);
    state.identify(around.description);
    const loop = repeat("look after the server", async () => {
        const outcome = await supervisor.step().catch((error: unknown) => {
            serving = false;
            void state.show(`retrying: ${messageOf(error)}`, "none");
            return undefined;
        });
        if (!outcome) return 500;
        serving = outcome.serving;
        void state.show(outcome.state, outcome.role);
        return outcome.pauseMs;
    });
    return new Promise(() => {});
}
