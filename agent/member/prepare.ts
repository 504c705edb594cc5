// The init container: settles how this member starts, and leaves its server's configuration behind.
import { randomUUID } from "node:crypto";
import type { Server } from "node:https";
import { install, installed } from "../certificates/credentials";
import { ensureMemberCertificates } from "../certificates/renewal";
import type { Engine } from "../cluster/engine";
import { growOwnClaim } from "../cluster/growth";
import { type Destination, Peers } from "../cluster/peers";
import { type ClusterRecord, foundingRecord, restoreKey, withSeat } from "../cluster/record";
import { readNotes, readRecord, swapRecord, writeOwnNote } from "../cluster/record-store";
import { descriptionOf, type Site } from "../cluster/site";
import { type Description, paths } from "../description";
import { messageOf, Refusal } from "../log";
import { sleep } from "../timing";
import { decideStart, type StartObservation } from "./decide-start";
import { awaitDelivery } from "./delivery";
import { writeHosts } from "./hosts";
import { rememberStart } from "./neighbourhood";
import { PodState } from "./pod-state";
import { Volume } from "./volume";

class Starter<D extends Description> {
    private readonly peers = new Peers();
    private readonly volume: Volume;
    private readonly state: PodState;
    private receiver: Server | undefined;

    constructor(
        private readonly site: Site,
        private readonly engine: Engine<D>,
    ) {
        this.volume = new Volume(paths.volume[engine.name]);
        this.state = new PodState(site);
    }

    async run(): Promise<void> {
        for (let started = false; !started;) {
            let waitingFor: string | undefined;
            try {
                const outcome = await this.step();
                started = outcome === true;
                if (typeof outcome === "string") waitingFor = outcome;
            } catch (error) {
                if (error instanceof Refusal) {
                    await this.site.announce("Refused", error.message, "Warning");
                    throw error;
                }
                waitingFor = `waiting: ${messageOf(error)}`;
            }
            if (waitingFor) {
                await this.state.show(waitingFor);
                // Founders wait for each other for moments. A longer wait may last until a person comes.
                await sleep(process.uptime() < 10 ? 100 : 1000);
            }
        }
    }

    /** True when the server can start, false after a step towards that, or what the member waits for. */
    private async step(): Promise<boolean | string> {
        const { site, volume } = this;
        const description = descriptionOf<D>(await site.statefulSet());
        const record = await readRecord(site);
        const marker = volume.marker();
        const holdsData = marker !== undefined && this.engine.holdsData(volume);
        // A member that resumes must not wait for peers that do not answer.
        const resumes = holdsData && !marker.condemned && record?.seats[site.pod]?.volume === marker.volume;
        const leader = record && marker && !resumes ? await this.findLeader(description, record) : undefined;
        const seen: StartObservation = {
            self: site.pod,
            described: site.members(description, description.replicas),
            version: description.version,
            marker,
            holdsData,
            foreignFiles: volume.foreignFiles(),
            record,
            notes: await readNotes(site, site.members(description)),
            // Members elsewhere have no agent to ask here, so the engine checks them when it joins.
            othersServe: leader !== undefined || (description.spread !== undefined && !holdsData),
            restore: description.restore && restoreKey(description.restore),
        };

        const step = decideStart(seen);
        switch (step.do) {
            case "refuse":
                throw new Refusal(step.why);
            case "wait":
                return step.why;
            case "renew-volume": {
                const place = volume.renew(site.pod);
                const kept = place ? ` What was there is kept in ${place}.` : "";
                if (step.why)
                    await site.announce(
                        "DataSetAside",
                        `${site.pod} starts empty, because ${step.why}.${kept}`,
                        "Warning",
                    );
                return false;
            }
            case "write-note":
                await writeOwnNote(site, { volume: marker?.volume ?? "", holdsData, record: marker?.record });
                return false;
            case "found": {
                const founding = {
                    ...foundingRecord(randomUUID(), step.founders, description),
                    restored: step.restored,
                };
                if (await swapRecord(site, undefined, founding)) {
                    await site.announce(
                        "Founded",
                        `Founded the cluster with ${Object.keys(step.founders).join(", ")}.`,
                    );
                }
                return false;
            }
            case "await-delivery":
                await this.installCertificates(description);
                this.receiver ??= awaitDelivery(site.pod, volume);
                return "waiting for the update to restore the data";
            case "adopt-delivery":
                volume.update({ record });
                if (!volume.adoptIncoming()) volume.renew(site.pod);
                return false;
            case "restore-record":
                if (await swapRecord(site, record, step.record)) {
                    await site.announce("RecordRestored", "Restored the cluster's record from its volumes.");
                }
                return false;
            case "take-seat":
                if (record && (await swapRecord(site, record, withSeat(record, site.pod, step.seat)))) {
                    await site.announce("Joining", `${site.pod} joins with an empty volume.`);
                }
                return false;
            case "start":
                if (!record || !marker) return false;
                // Both copies come before any data, so that nobody takes this volume for an unused one.
                volume.update({ record, condemned: undefined });
                await writeOwnNote(site, { volume: marker.volume, holdsData, record });
                if (!holdsData && record.storage) await growOwnClaim(site, record.storage);
                await this.installCertificates(description);
                await this.engine.prepare({
                    site,
                    description,
                    record,
                    volume,
                    peers: this.peers,
                    leader,
                    start: step.start,
                });
                writeHosts(site, description, await this.addresses(record));
                rememberStart(description);
                await this.state.show(`starting (${step.start})`);
                return true;
        }
    }

    private async installCertificates(description: D): Promise<void> {
        const { credentials } = await ensureMemberCertificates(this.site, description);
        for (const [use, issued] of credentials) install(use, issued);
        this.peers.trust(installed("agent"));
    }

    private async addresses(record: ClusterRecord): Promise<Map<string, string>> {
        const pods = await Promise.all(Object.keys(record.seats).map((member) => this.site.api.find("pods", member)));
        return new Map(
            pods.flatMap((pod) => (pod?.status?.podIP ? [[pod.metadata?.name ?? "", pod.status.podIP]] : [])),
        );
    }

    private async findLeader(description: D, record: ClusterRecord): Promise<Destination | undefined> {
        await this.installCertificates(description);
        const others = [...(await this.addresses(record))].filter(([member]) => member !== this.site.pod);
        const answers = others.map(async ([member, address]) => {
            const report = await this.peers.report(member, address);
            if (!report?.leader || !report.serving) throw new Error(`${member} does not lead`);
            return { member, address };
        });
        return Promise.any(answers).catch(() => undefined);
    }
}

export function prepare<D extends Description>(site: Site, engine: Engine<D>): Promise<void> {
    return new Starter(site, engine).run();
}
