import type { RolloutPolicy } from "../../core/decide/rollout-steps";
import { isMajority } from "../../core/record";
import { containsAll, countOf } from "./gtids";

export const mysqlRollout: RolloutPolicy = {
    optionsArgument: "settings",
    // mysqld upgrades its data the moment that it starts with a newer version.
    rollsBackMixedVersions: false,
    recoversAlone(survivors, voters, lost) {
        const agree = survivors.some((best) =>
            survivors.every(({ position }) => containsAll(best.position ?? "", position ?? "")),
        );
        return survivors.length + lost === voters && isMajority(survivors.length, voters) && agree;
    },
    survivorsToKeep(survivors) {
        const ranked = survivors.toSorted(
            (a, b) => countOf(b.position ?? "") - countOf(a.position ?? "") || a.member.localeCompare(b.member),
        );
        const best = ranked[0]?.position ?? "";
        return ranked.filter(({ position }) => containsAll(best, position ?? "")).map(({ member }) => member);
    },
    // Members leave the group one by one, so the last could otherwise hold writes that no other volume has.
    awaitedBeforeStop(serving, { logShipper, logsArchived = "" }) {
        const primary = serving.find(({ leader }) => leader);
        if (primary) return `${primary.member} to stop taking writes`;
        const lacks = (gtids = ""): boolean => serving.some(({ position = "" }) => !containsAll(gtids, position));
        const behind = serving.find(({ position }) => lacks(position));
        if (behind) return `${behind.member} to receive the last writes`;
        return logShipper && lacks(logsArchived) ? "the last binary logs to be shipped" : undefined;
    },
};
