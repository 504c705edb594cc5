import type { StatefulSet } from "kubernetes-types/apps/v1";
import { changeAuthority } from "../certificates/authority";
import { growClaim } from "../cluster/growth";
import type { Destination } from "../cluster/peers";
import { type ClusterRecord, foundingRecord, type Seat, withSeat } from "../cluster/record";
import { swapRecord } from "../cluster/record-store";
import type { Site } from "../cluster/site";
import { correctClaims } from "./claims";
import type { RolloutObservation, RolloutStep } from "./steps";
import type { RolloutObserver } from "./observe";

export type Action = Exclude<RolloutStep, { do: "wait" | "fail" | "finish" | "restore-data" }>;

export interface Stage {
    site: Site;
    observer: RolloutObserver;
    statefulSet: StatefulSet;
    seen: RolloutObservation;
}

/** A snapshot or a resized buffer pool takes as long as the data is large. The update's own limit still applies. */
const longActionMs = 3_600_000;

/** Members other than those kept lose their seats' volumes, since they may hold writes that the new history lacks. */
export function recoveryRecord(record: ClusterRecord, keep: string[], token: string | undefined): ClusterRecord {
    const seats = Object.entries(record.seats).map(([member, seat]): [string, Seat] => [
        member,
        keep.includes(member) ? { ...seat, standing: "established" } : { standing: "joining" },
    ]);
    return {
        ...record,
        seats: Object.fromEntries(seats),
        leaving: undefined,
        recovered: token,
        recoveringFrom: keep[0],
        recoveries: (record.recoveries ?? 0) + 1,
    };
}

/** Carries out one step. A step that loses a race does nothing, and the next observation shows why. */
export async function act({ site, observer, statefulSet, seen }: Stage, step: Action): Promise<void> {
    const { description, record } = seen;
    const { peers } = observer;
    const at = (member: string): Destination => ({ member, address: observer.addresses.get(member) ?? "" });
    const uidOf = (member: string): string | undefined => seen.members.find(({ name }) => name === member)?.pod?.uid;
    const change = async (
        next: (present: ClusterRecord) => ClusterRecord,
        reason?: string,
        message = "",
    ): Promise<void> => {
        if (record && (await swapRecord(site, record, next(record))) && reason) await site.announce(reason, message);
    };

    switch (step.do) {
        case "scale":
            await site.api.patch("statefulsets", `${site.cluster}/scale`, { spec: { replicas: step.to } });
            return site.announce("Scaled", `Set the number of pods to ${step.to}.`);
        case "correct-claims":
            return correctClaims(site, statefulSet, description);
        case "grow-claim":
            return growClaim(site, step.member, description.storage.size);
        case "restore-record":
            if (await swapRecord(site, undefined, step.record)) {
                await site.announce("RecordRestored", "Restored the cluster's record from its volumes.");
            }
            return;
        case "record":
            return change((present) => ({ ...present, ...step.change }));
        case "recover":
            return change(
                (present) => recoveryRecord(present, step.keep, description.triggers.recover),
                "Recovering",
                `Recovering from the data of ${step.keep[0]}, as triggers.recover asks.`,
            );
        case "found-again": {
            const seated = seen.members.filter(({ name }) => record?.seats[name]);
            const founders = Object.fromEntries(seated.map(({ name, note }) => [name, note?.volume ?? ""]));
            return change(
                ({ id }) => foundingRecord(id, founders, description),
                "Founded",
                "No member holds data, so the cluster starts empty, as triggers.recover asks.",
            );
        }
        case "replace-pod":
            observer.restartOutage();
            await site.api.delete("pods", step.member, uidOf(step.member));
            return site.announce("Restarting", `Replacing ${step.member}, which does not serve, because ${step.why}.`);
        case "restart": {
            const uid = uidOf(step.member);
            const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: step.member } };
            // Fewer than three members have no majority to spare, so a budget could only block them for ever.
            if (step.alone) await site.api.delete("pods", step.member, uid);
            else
                await site.api.post("pods", `/${step.member}/eviction`, {
                    ...eviction,
                    deleteOptions: { preconditions: { uid } },
                });
            return site.announce("Restarting", `Restarting ${step.member}, because ${step.why}.`);
        }
        case "reconfigure":
            return peers.ask(at(step.member), "reconfigure", undefined, longActionMs);
        case "hand-over":
            return peers.ask(at(step.from), "handOver", { to: step.to });
        case "add-seat":
            return change(
                (present) => withSeat(present, step.member, { standing: "joining" }),
                "Adding",
                `Adding ${step.member}.`,
            );
        case "remove-seat":
            return change(
                (present) => ({
                    ...withSeat(present, step.member, undefined),
                    leaving: present.seats[step.member]?.volume,
                }),
                "Removing",
                `Removing ${step.member}.`,
            );
        case "expel":
            return peers.ask(at(step.through), "expel", { member: step.member });
        case "prepare-upgrade":
            await peers.ask(at(step.through), "prepareUpgrade", { to: description.version }, longActionMs);
            return change(
                (present) => ({ ...present, upgradingTo: description.version }),
                "Upgrading",
                `Upgrading from ${record?.version} to ${description.version}.`,
            );
        case "change-authority":
            observer.forgetCertificates();
            return changeAuthority(site, description, step.change);
        case "provision":
            return peers.ask(at(step.through), "provision", undefined, longActionMs);
    }
}
