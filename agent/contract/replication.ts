// `replicateFrom`: the cluster follows another server, and takes no writes until it is promoted.

export interface SourceSpec {
    host: string;
    port: number;
    credentialsSecretName: string;
    caSecretName?: string;
}

export interface ReplicationSpec {
    source: SourceSpec;
    promote?: true;
}

/** What was seen of the source that makes the follower's data differ, although no GTID set will show it. */
export interface Divergence {
    cause: "gtids-off" | "gtids-reused";
    at: string;
}

/** Part of the cluster record. It stays after a promotion, since a member that was down may still have its channel. */
export interface ReplicationRecord {
    /** The source that passed the checks. It is set for as long as the cluster follows. */
    source?: SourceSpec;
    /** Set while the members' accounts may differ. Each member of a follower changes its own, outside the binary log. */
    accountsChanging?: true;
    /** Set from when the cluster stops taking writes until the source has them all, and no longer follows it. */
    demoted?: true;
    divergence?: Divergence;
}

/** As the user would write it. */
export const addressOf = ({ host, port }: Pick<SourceSpec, "host" | "port">): string =>
    `${host.includes(":") ? `[${host}]` : host}:${port}`;

export const isSameSource = (a: SourceSpec | undefined, b: SourceSpec): boolean =>
    a?.host === b.host &&
    a.port === b.port &&
    a.credentialsSecretName === b.credentialsSecretName &&
    a.caSecretName === b.caSecretName;
