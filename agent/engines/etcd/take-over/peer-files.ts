// The files and settings with which etcd starts in a phase of the take-over.
import { join } from "node:path";
import type { EtcdSpec } from "../../../contract/etcd";
import { paths } from "../../../contract/paths";
import type { PodContext } from "../../../core/pod-context";
import { type Disk, readJson } from "../../../core/ports/disk";
import type { Credentials } from "../../../core/ports/network";
import { identityFile, installed, joinPem } from "../../../tls/credentials";
import { hostOf, peerSecurity } from "../config";
import { ownSetup, type PeerSetup } from "./peer-setup";
import { readJwtKey, readPeerAuthority, readPeerCertificate } from "./secrets";

const files = {
    setup: join(paths.run, "peer-setup.json"),
    identity: join(paths.run, "old-peer.pem"),
    authorities: join(paths.run, "peer-authorities.pem"),
    jwtKey: join(paths.run, "old-jwt.pem"),
};

/** The certificate is issued anew at each start and never renewed, so it lasts longer than any take-over. */
const lifetimeSeconds = 5 * 365 * 86_400;

export const startedSetup = (disk: Disk): PeerSetup => readJson<PeerSetup>(disk, files.setup) ?? ownSetup;

/** What this pod shows the old peers, and trusts of them. */
export async function oldPeerCredentials(
    context: PodContext,
    spec: EtcdSpec,
): Promise<Credentials & { commonName: string }> {
    const { api, pki, pod, address } = context;
    const { takeOver = { endpoints: [] }, certificates } = spec;
    const host = hostOf(context, spec, pod);
    const supplied = await readPeerCertificate(api, takeOver, host);
    if (supplied) return supplied;
    const authority = await readPeerAuthority(api, takeOver);
    if (!authority || !certificates.peer)
        throw new Error("the peers still use the old CA, so give takeOver.peerCaSecretName or takeOver.peerSecretName");
    // etcd compares a peer's address with its certificate, and DNS would lag behind a new pod.
    const wanted = { ...certificates.peer, hosts: [host, `${host}.${spec.clusterDomain}`, address], lifetimeSeconds };
    const { certificate, key } = await pki.issue(wanted, authority, api.now());
    return {
        cert: joinPem(certificate, authority.certificate),
        key,
        ca: authority.trusted,
        commonName: wanted.commonName,
    };
}

async function installOldTls(context: PodContext, spec: EtcdSpec, { shows, trusts }: PeerSetup): Promise<object> {
    const { disk } = context;
    const old = await oldPeerCredentials(context, spec);
    disk.replace(files.identity, old.cert + old.key);
    disk.replace(files.authorities, trusts === "old" ? old.ca : joinPem(old.ca, installed(disk, "peer").ca));
    const identity = shows === "old" ? files.identity : identityFile("peer");
    return {
        ...peerSecurity(spec),
        "cert-file": identity,
        "key-file": identity,
        "trusted-ca-file": files.authorities,
        // The old members' common names are not known. The cluster's own CA signs clients too, who must stay out.
        "allowed-cn": trusts === "old" ? undefined : [spec.certificates.peer?.commonName, old.commonName],
    };
}

async function installJwtKey({ api, disk }: PodContext, spec: EtcdSpec, signMethod: string): Promise<string> {
    const jwt = spec.takeOver && (await readJwtKey(api, spec.takeOver));
    if (!jwt) throw new Error("the old members sign JWTs, so give takeOver.jwtSecretName");
    disk.replace(files.jwtKey, jwt.key);
    return `jwt,priv-key=${files.jwtKey},sign-method=${signMethod}`;
}

/** Writes the files, and returns the entries of etcd's configuration that differ from an ordinary member's. */
export async function installPeerSetup(context: PodContext, spec: EtcdSpec, setup: PeerSetup): Promise<object> {
    const security = setup.trusts === "own" ? peerSecurity(spec) : await installOldTls(context, spec, setup);
    const token = setup.signMethod && (await installJwtKey(context, spec, setup.signMethod));
    context.disk.replace(files.setup, JSON.stringify(setup));
    return { "peer-transport-security": security, ...(token && { "auth-token": token }) };
}
