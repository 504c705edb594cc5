// How a member speaks to its peers in each phase of a take-over. Members of neighbouring phases understand each other.
import type { TakeOverRecord } from "../../../contract/take-over";

export interface PeerSetup {
    scheme: "http" | "https";
    /** Whose CA its certificate is from, and whose it trusts. */
    shows: "old" | "own";
    trusts: "old" | "both" | "own";
    /** Set while it signs tokens with the old cluster's JWT key. */
    signMethod?: string;
}

export const ownSetup: PeerSetup = { scheme: "https", shows: "own", trusts: "own" };

export function peerSetupOf(takeOver: TakeOverRecord | undefined, member: string): PeerSetup {
    if (!takeOver || takeOver.phase === "complete") return ownSetup;
    const { phase, peerTls, signMethod, movedToHttps = [] } = takeOver;
    if (phase === "showing-own-certificate") {
        if (peerTls) return { ...ownSetup, trusts: "both" };
        // A member's new URL is listed only once it has a quorum, so members that changed together would never meet.
        return movedToHttps.includes(member) ? ownSetup : { ...ownSetup, scheme: "http" };
    }
    // A member that listens for plain HTTP can dial with TLS from the first, which spares it a restart.
    const withOld: PeerSetup = peerTls
        ? { scheme: "https", shows: "old", trusts: "old" }
        : { ...ownSetup, scheme: "http" };
    // A member with simple tokens makes a guessable one of each login at a member with JWTs, and forgets it as it
    // restarts. So the JWTs go in the first round of restarts, and another follows at once.
    return phase === "trusting-own-ca" ? { ...withOld, trusts: peerTls ? "both" : "own" } : { ...withOld, signMethod };
}

export const isSameSetup = (one: PeerSetup, other: PeerSetup): boolean =>
    (["scheme", "shows", "trusts", "signMethod"] as const).every((key) => one[key] === other[key]);
