// What stands in the way of a take-over. Each obstacle is a sentence with its fix.
import { type EtcdSpec, requiresCertificate } from "../../../contract/etcd";
import { mebibytesOf } from "../../../contract/quantity";
import { isOlder, minorOf } from "../../../core/versions";
import type { Member, Status } from "../port";
import { hexOf, isOld } from "./member-list";

/** By the old cluster's minor version: the one to join it with, and the patch release that this needs. */
const joinVersions: Record<string, { version: string; floor?: string }> = {
    // etcd's upgrade guide sets this floor. Early releases may list removed members, which a member of 3.6 would count.
    "3.5": { version: "3.6", floor: "3.5.32" },
    "3.6": { version: "3.6" },
    "3.7": { version: "3.7" },
};

export interface OldMember extends Member {
    status?: Status;
    /** Of its keys at one revision for all members. */
    hash?: { hash: number; compactRevision: string };
    servesV2?: boolean;
    /** Why it does not answer on its client URLs. */
    failure?: string;
}

export interface Inspection {
    members: OldMember[];
    /** Undefined unless the credentials have the role root, or need none. */
    auth?: boolean;
    /** The user that logs in by password. */
    user?: string;
    /** From the token of a login, if that is a JWT. */
    signMethod?: string;
    /** Whether the key of `jwtSecretName` signed that token, where there are both. */
    keyFits?: boolean;
    /** Where the old cluster serves TLS: whether its clients would accept the new members, and be accepted. */
    clients?: { trustServer: boolean; areTrusted: boolean; knowName: boolean; knowMembers?: boolean };
}

/** A learner with the cluster's own URLs that never started is left from checks that were cut short. */
export const isProbe = (entry: Member): boolean => !isOld(entry) && entry.isLearner && entry.name === "";

export const usesPeerTls = (members: Member[]): boolean =>
    members.filter(isOld).some(({ peerUrls }) => peerUrls.some((url) => url.startsWith("https:")));

function versionObstacles({ version }: EtcdSpec, members: OldMember[]): string[] {
    const versions = members.flatMap(({ status }) => status?.version ?? []);
    const minors = [...new Set(versions.map(minorOf))].toSorted();
    if (minors.length > 1) return [`The old members run ${minors.join(" and ")}. Finish that upgrade first.`];
    const [minor] = minors;
    if (minor === undefined) return [];
    const wanted = joinVersions[minor];
    if (!wanted) {
        const fix = isOlder(minor, "3.5") ? "Upgrade it to 3.5 first, or restore a snapshot." : "Upgrade Quorate.";
        return [`The old cluster runs ${minor}, which Quorate cannot join. ${fix}`];
    }
    const early = versions.find((each) => wanted.floor && isOlder(each, wanted.floor));
    return [
        ...(early
            ? [
                  `An old member runs ${early}, and members of ${wanted.version} need ${wanted.floor} or later beside them. Update the old cluster first.`,
              ]
            : []),
        ...(version === wanted.version
            ? []
            : [
                  `version is ${version}, but the old cluster runs ${minor}. Set version to "${wanted.version}", and upgrade after the take-over.`,
              ]),
    ];
}

function healthOf(member: OldMember): string | undefined {
    const { name, id, isLearner, status, failure } = member;
    if (!isOld(member)) return `The old member ${name} has the peer URL of a new one. Use another name or namespace.`;
    if (isLearner) return `${name} is a learner. Promote it, or run etcdctl member remove ${hexOf(id)}.`;
    if (!status)
        return `${name} does not answer (${failure}). Repair it, add its client URL to takeOver.endpoints, or run etcdctl member remove ${hexOf(id)}.`;
    if (status.leader === "0") return `${name} has no leader. Repair it first.`;
    return status.errors.length > 0
        ? `${name} reports ${status.errors.join(", ").trim()}. Repair that first.`
        : undefined;
}

function dataObstacles(members: OldMember[]): string[] {
    const differ = ({ hash: one }: OldMember, { hash: other }: OldMember): boolean =>
        one !== undefined && one.compactRevision === other?.compactRevision && one.hash !== other.hash;
    const obstacles: string[] = [];
    // The new leader compares hashes, and its CORRUPT alarm would stop all writes.
    if (members.some((one) => members.some((other) => differ(one, other)))) {
        const hashes = members.flatMap(({ name, hash }) => (hash ? `${name} ${hash.hash}` : [])).join(", ");
        obstacles.push(
            `The old members' data differs (hashes: ${hashes}). Remove the one that is wrong, and add it anew.`,
        );
    }
    if (members.some(({ servesV2 }) => servesV2))
        obstacles.push(
            "The old members serve the v2 API, whose keys and writes stop a member of 3.6. Delete its keys, and turn --enable-v2 off.",
        );
    return obstacles;
}

function sizeObstacles({ config }: EtcdSpec, members: OldMember[]): string[] {
    const size = Math.max(0, ...members.map(({ status }) => Number(status?.dbSize ?? 0)));
    const quota = Number(config["quota-backend-bytes"]);
    // A member over its quota raises NOSPACE, which stops the old members' writes too.
    if (size < quota * 0.8) return [];
    return [
        `The old database takes ${mebibytesOf(size)}, which is over 80% of the new members' quota of ${mebibytesOf(quota)}. Raise storage.size or extraFlags.quota-backend-bytes, or defragment the old members.`,
    ];
}

function peerObstacles({ takeOver }: EtcdSpec, members: Member[]): string[] {
    const given = takeOver?.peerCaSecretName ? "peerCaSecretName" : takeOver?.peerSecretName && "peerSecretName";
    if (!usesPeerTls(members))
        return given ? [`takeOver.${given} is set, but the old peers use plain HTTP. Remove it.`] : [];
    if (given) return [];
    return [
        "The old peers use TLS. Give their CA as takeOver.peerCaSecretName, or a certificate from it as takeOver.peerSecretName. Peers with --peer-auto-tls have no CA, and cannot be joined.",
    ];
}

/** How `auth` would shut the agent out of an old cluster that has authentication on. It may change between the steps. */
export function authConflicts(spec: EtcdSpec, user: string | undefined): string[] {
    if (!spec.access)
        return [
            "The old cluster has authentication on. Set auth.enabled to true, which keeps its users and their passwords.",
        ];
    if (user === undefined || requiresCertificate(spec) || !Object.hasOwn(spec.access.users, user)) return [];
    return [
        `auth would make the user ${user} anew while the agent is logged in as that. Give root in takeOver.credentialsSecretName, or declare ${user} after the take-over.`,
    ];
}

function authObstacles(spec: EtcdSpec, { auth, user, signMethod, keyFits }: Inspection): string[] {
    const { access, takeOver } = spec;
    if (auth === undefined) return [needsRoot];
    if (!auth) {
        const fix = "Remove auth until the take-over is complete.";
        return access
            ? [`auth is set, but the old cluster has authentication off, and its clients would be shut out. ${fix}`]
            : [];
    }
    const obstacles = authConflicts(spec, user);
    if (!requiresCertificate(spec) && !takeOver?.credentialsSecretName)
        obstacles.push(
            "The new members take no client certificates, so the agent needs a password. Give takeOver.credentialsSecretName.",
        );
    if (signMethod && !takeOver?.jwtSecretName)
        obstacles.push(
            "The old members sign their tokens as JWTs, which members without the key would refuse. Give the Secret with that key as takeOver.jwtSecretName.",
        );
    if (keyFits === false)
        obstacles.push(
            signMethod
                ? "The key in takeOver.jwtSecretName did not sign the old members' token. Give the one that they use."
                : "takeOver.jwtSecretName is set, but the old members' tokens are no JWTs. Remove it.",
        );
    return obstacles;
}

export const needsRoot =
    "The old cluster has authentication on, and the take-over needs the role root. Give such a user's password in takeOver.credentialsSecretName.";

function clientObstacles(spec: EtcdSpec, { clients }: Inspection): string[] {
    if (!clients) return [];
    if (!spec.clientTls) return ["The old cluster's clients use TLS. Set tls.enabled to true."];
    const obstacles: string[] = [];
    if (!clients.trustServer)
        obstacles.push(
            "The old cluster's clients would not trust the new members, and most read their CA only at start. Give the old CA as tls.caSecretName, or a server certificate from it as tls.serverSecretName.",
        );
    if (requiresCertificate(spec) && !clients.areTrusted)
        obstacles.push(
            "takeOver.clientSecretName has no client certificate that leads to its CA, so the old cluster's clients would be refused. Put both there, or set tls.requireClientCertificate to false.",
        );
    return obstacles;
}

export function obstaclesOf(spec: EtcdSpec, inspection: Inspection): string[] {
    const members = inspection.members.filter((entry) => !isProbe(entry));
    return [
        ...versionObstacles(spec, members),
        ...members.flatMap((member) => healthOf(member) ?? []),
        ...dataObstacles(members),
        ...sizeObstacles(spec, members),
        ...peerObstacles(spec, members),
        ...authObstacles(spec, inspection),
        ...clientObstacles(spec, inspection),
    ];
}

/** What is no obstacle, and may yet cut clients off in the second step. */
export function warningsOf(spec: EtcdSpec, { clients }: Inspection): string[] {
    if (!clients && spec.clientTls)
        return [
            "The old cluster's clients use no TLS, and the new members demand it. Move each client to the client Secret before takeOver.removeOldMembers, or set tls.enabled to false.",
        ];
    if (clients && !clients.knowName)
        return [
            "The new members' certificate has none of the names in takeOver.endpoints. Add the name that clients use to tls.extraNames.",
        ];
    if (clients?.knowMembers === false)
        return [
            'The new members advertise their own names, which their certificate lacks. Clients must not ask the cluster for its members: in Vault, set sync = "false".',
        ];
    return [];
}

/** What a new member's pod found out. */
export interface Reach {
    peerUrl: string;
    /** The ids, in hexadecimal, of the old members that have dialled it. */
    callers: string[];
}

export function unreachedBy(old: Member[], reaches: Reach[]): string[] {
    return reaches.flatMap(({ peerUrl, callers }) => {
        const silent = old.filter(({ id }) => !callers.includes(hexOf(id))).map(({ name }) => name);
        if (silent.length === 0) return [];
        return `${silent.join(", ")} cannot reach ${peerUrl}. The old members must resolve that name, their network policy must let them out, and with TLS they must accept its certificate. Their logs give the cause.`;
    });
}
