// A sidecar's standing duties that are the same for every engine.
import type { Server } from "node:https";
import { credentialsIn, install, installed, memberPlans } from "../certificates/credentials";
import { ensureCertificates, heldBack, renewalIntervalMs } from "../certificates/renewal";
import type { Supervisor } from "../cluster/engine";
import { withSeat } from "../cluster/record";
import { readRecord, swapRecord, writeOwnNote } from "../cluster/record-store";
import type { Description } from "../description";
import { contentOf } from "../kubernetes/secrets";
import { Watched } from "../kubernetes/watch";
import { log, messageOf, onChange } from "../log";
import { repeat } from "../timing";
import type { Neighbourhood } from "./neighbourhood";

/** Renews the Secrets when they are due, and hands each change in them to the server at once. */
export function keepCertificates(around: Neighbourhood<Description>, supervisor: Supervisor, server: Server): void {
    const { site } = around;
    for (const [use, { secretName, keys }] of memberPlans(around.description.certificates)) {
        const secret: Watched<"secrets"> = new Watched(site.api, "secrets", secretName, () => {
            const credentials = credentialsIn(contentOf(secret.value), keys);
            if (!credentials) return;
            try {
                if (!supervisor.accepts(credentials.ca)) {
                    const advice =
                        "is from a CA that the running members do not know. Delete all their pods at once to take it up.";
                    void site.announce("AuthorityUnknown", `${secretName} ${advice}`, "Warning");
                } else if (install(use, credentials) && use === "agent") {
                    around.peers.trust(installed("agent"));
                    server.setSecureContext(installed("agent"));
                }
            } catch (error) {
                log(`cannot use ${secretName}: ${messageOf(error)}`);
            }
        });
    }

    const complain = onChange((why) => void site.announce("CertificateHeldBack", why, "Warning"));
    let checkedAt = performance.now();
    repeat("renew certificates", async () => {
        const { description } = around;
        const due = performance.now() - checkedAt > renewalIntervalMs(description);
        if (around.informed && !around.terminating && due) {
            checkedAt = performance.now();
            const { authority } = await ensureCertificates(site, description);
            complain(await heldBack(site, description, authority));
        }
        return 2000;
    });
}

/** Copies the record to the volume and its claim, restores it from there, and records that this member has caught up. */
export function keepRecord(around: Neighbourhood<Description>, holdsData: () => boolean, serving: () => boolean): void {
    const { site, volume, self } = around;
    let mirrored = "";
    repeat("keep the cluster's record", async () => {
        const { record, seat } = around;
        const marker = volume.marker();
        // Without it, whatever the server writes next would be refused as a stranger's files.
        if (!marker) volume.update({});
        const note = { volume: around.volumeId, holdsData: holdsData(), record };
        if (mirrored !== `${record.serial} ${note.holdsData}`) {
            volume.update({ record });
            await writeOwnNote(site, note);
            mirrored = `${record.serial} ${note.holdsData}`;
        }
        if (around.recordIsBehind && !around.beingDestroyed) {
            const stored = await readRecord(site);
            if ((stored?.serial ?? 0) < record.serial && (await swapRecord(site, stored, record))) {
                await site.announce("RecordRestored", `Restored the cluster's record from ${self}.`);
            }
        } else if (seat && seat.standing !== "established" && serving()) {
            if (await swapRecord(site, record, withSeat(record, self, { ...seat, standing: "established" }))) {
                await site.announce("Joined", `${self} has caught up and counts towards the majority.`);
            }
        } else if (!seat && record.seats[self]) {
            await around.restartPod("the cluster has moved on without its data");
        } else if (marker?.started && !note.holdsData && !serving()) {
            await around.restartPod("its data is gone");
        }
        return 500;
    });
}
