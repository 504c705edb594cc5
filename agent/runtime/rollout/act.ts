import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { EventReason } from "../../contract/events";
import { annotations } from "../../contract/metadata";
import type { RolloutObservation, RolloutStep } from "../../core/decide/rollout-steps";
import { peerCalls } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import type { Destination } from "../../core/ports/network";
import { bootstrapRecord, type ClusterRecord, recoveryRecord, withMembership } from "../../core/record";
import { restoreRecord, swapRecord } from "../../core/record-store";
import { growClaim } from "../../core/volume-expansion";
import { changeAuthority } from "../../tls/authority";
import { correctClaims } from "./claims";
import type { RolloutObserver } from "./observe";

type Elsewhere = "wait" | "fail" | "finish" | "finish-hibernation" | "restore-data" | "follow" | "promote";

export type Action = Exclude<RolloutStep, { do: Elsewhere }>;

interface Observed {
    context: PodContext;
    observer: RolloutObserver;
    statefulSet: StatefulSet;
    seen: RolloutObservation;
}

/** A snapshot or a resized buffer pool takes as long as the data is large. The update's own limit still applies. */
const longActionMs = 3_600_000;

/**
 * Carries out one step. A step that loses a race does nothing, and the next observation shows why. It may return
 * what the user must be told.
 */
export async function act({ context, observer, statefulSet, seen }: Observed, step: Action): Promise<string[] | void> {
    const { spec, record } = seen;
    const { peers } = observer;
    const at = (member: string): Destination => ({ member, address: observer.addresses.get(member) ?? "" });
    const uidOf = (member: string): string | undefined => seen.members.find(({ name }) => name === member)?.pod?.uid;
    const change = async (
        next: (present: ClusterRecord) => ClusterRecord,
        reason?: EventReason,
        message = "",
    ): Promise<void> => {
        if (record && (await swapRecord(context, record, next(record))) && reason)
            await context.recordEvent(reason, message);
    };

    switch (step.do) {
        case "scale":
            await context.api.patch("statefulsets", `${context.cluster}/scale`, { spec: { replicas: step.to } });
            return context.recordEvent("Scaled", `Set the number of pods to ${step.to}.`);
        case "hibernate":
            return change(
                (present) => ({ ...present, hibernatingSince: context.api.now().toISOString() }),
                "Hibernating",
                "Stopping the members, as hibernate asks.",
            );
        case "wake":
            return change(
                (present) => ({ ...present, hibernatingSince: undefined }),
                "Waking",
                `Starting the members, which have hibernated since ${record?.hibernatingSince}.`,
            );
        case "retry-creation": {
            observer.noteRetry();
            // Any change to a StatefulSet ends its controller's back-off.
            const metadata = { annotations: { [annotations.retried]: context.clock.now().toISOString() } };
            return void (await context.api.patch("statefulsets", context.cluster, { metadata }));
        }
        case "correct-claims":
            return correctClaims(context, statefulSet, spec);
        case "grow-claim":
            return growClaim(context, step.member, spec.storage.size);
        case "restore-record":
            return restoreRecord(context, undefined, step.record, "its volumes");
        case "record":
            return change((present) => ({ ...present, ...step.change }));
        case "recover":
            return change(
                (present) => recoveryRecord(present, step.keep, spec.triggers.recover),
                "Recovering",
                `Recovering from the data of ${step.keep[0]}, as triggers.recover asks.`,
            );
        case "bootstrap-again": {
            const members = seen.members.filter(({ name }) => record?.memberships[name]);
            const initialMembers = Object.fromEntries(
                members.map(({ name, volumeInfo }) => [name, volumeInfo?.volume ?? ""]),
            );
            return change(
                ({ id, takeOver }) => ({ ...bootstrapRecord(id, initialMembers, spec, context.clock.now()), takeOver }),
                "Founded",
                "No member holds data, so the cluster starts empty, as triggers.recover asks.",
            );
        }
        case "replace-pod":
            observer.restartOutage();
            await context.api.delete("pods", step.member, uidOf(step.member));
            return context.recordEvent(
                "Restarting",
                `Replacing ${step.member}, which does not serve, because ${step.why}.`,
            );
        case "restart": {
            // With fewer than three members, the PodDisruptionBudget would block an eviction for ever.
            if (step.alone) await context.api.delete("pods", step.member, uidOf(step.member));
            else await context.api.evict(step.member, uidOf(step.member));
            return context.recordEvent("Restarting", `Restarting ${step.member}, because ${step.why}.`);
        }
        case "reconfigure":
            return peers.call(at(step.member), peerCalls.reconfigure, undefined, longActionMs);
        case "transfer-leadership":
            return peers.call(at(step.from), peerCalls.transferLeadership, { to: step.to });
        case "add-membership":
            return change(
                (present) => withMembership(present, step.member, { phase: "joining" }),
                "Adding",
                `Adding ${step.member}.`,
            );
        case "remove-membership":
            return change(
                (present) => ({
                    ...withMembership(present, step.member, undefined),
                    leaving: present.memberships[step.member]?.volume,
                }),
                "Removing",
                `Removing ${step.member}.`,
            );
        case "remove-from-list":
            return peers.call(at(step.through), peerCalls.removeMember, { member: step.member });
        case "prepare-upgrade":
            await peers.call(at(step.through), peerCalls.prepareUpgrade, { to: spec.version }, longActionMs);
            return change(
                (present) => ({ ...present, upgradingTo: spec.version }),
                "Upgrading",
                `Upgrading from ${record?.version} to ${spec.version}.`,
            );
        case "change-authority":
            observer.forgetCertificates();
            return changeAuthority(context, spec, step.change, record?.hibernatingSince !== undefined);
        case "provision":
            return peers.call(at(step.through), peerCalls.provision, undefined, longActionMs);
    }
}
