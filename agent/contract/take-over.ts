// `takeOver`: the members join a cluster that runs already, and then replace its members.

export interface TakeOverSpec {
    /** The old cluster's client URLs. */
    endpoints: string[];
    credentialsSecretName?: string;
    clientSecretName?: string;
    peerSecretName?: string;
    peerCaSecretName?: string;
    jwtSecretName?: string;
    removeOldMembers?: true;
    abandon?: true;
}

/**
 * - joining: the members join the old ones, and then run beside them.
 * - abandoning, abandoned: they leave the old cluster, and have left it.
 * - removing: the old members are removed. From here on there is no way back.
 * - trusting-own-ca, showing-own-certificate: the restarts that move the peers to the cluster's own TLS.
 * - complete: any member that starts needs nothing of the old cluster.
 */
export type TakeOverPhase =
    "joining" | "abandoning" | "abandoned" | "removing" | "trusting-own-ca" | "showing-own-certificate" | "complete";

/** Part of the cluster record. Most of it is what the checks found. */
export interface TakeOverRecord {
    phase: TakeOverPhase;
    clusterId: string;
    /** The revision at the checks. A cluster that is bootstrapped again has the same id, but not that. */
    revision?: string;
    /** The minor version with which the members join. */
    version: string;
    /** Whether the old peers use TLS. */
    peerTls: boolean;
    /** Whether authentication was on. */
    auth: boolean;
    /** The user of `credentialsSecretName`. */
    user?: string;
    /** Set where the members sign tokens with the old cluster's JWT key. */
    signMethod?: string;
    /** The old members' own client URLs, for when the endpoints are a Service that has moved to the new members. */
    clientUrls: string[];
    /** Where the old peers use plain HTTP: the members whose turn to listen with TLS has come. */
    movedToHttps?: string[];
}

/** Whether the old cluster may still go on by itself, so that nothing but its member list may be changed. */
export const isReversible = ({ phase }: Pick<TakeOverRecord, "phase">): boolean =>
    phase === "joining" || phase === "abandoning" || phase === "abandoned";

/** Whether a member that must join may do so through the old members. */
export const joinsThroughOld = (takeOver: TakeOverRecord | undefined): boolean =>
    takeOver?.phase === "joining" || takeOver?.phase === "removing";

/** The keys under which a Secret may hold each part: Kubernetes' own, then Bitnami's chart's and the CoreOS operator's. */
export const takeOverKeys = {
    certificate: ["tls.crt", "cert.pem", "etcd-client.crt", "peer.crt"],
    key: ["tls.key", "key.pem", "etcd-client.key", "peer.key"],
    authorities: ["ca.crt", "etcd-client-ca.crt", "peer-ca.crt"],
    password: ["password", "etcd-root-password"],
    jwtKey: ["jwt-token.pem"],
};
