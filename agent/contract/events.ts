// Every Event that the agent records. The manual's list is written from this table.
// Reasons are released, so they keep their spelling where the code and the manual use another word.

export type EventType = "Normal" | "Warning";

const normal = (meaning: string): { type: EventType; meaning: string } => ({ type: "Normal", meaning });
const warning = (meaning: string): { type: EventType; meaning: string } => ({ type: "Warning", meaning });

export const eventTopics = {
    Updates: {
        Updated: normal("An update ended, and the cluster serves as the program describes it."),
        UpdateFailed: warning("An update failed. The message is the error that `pulumi up` shows."),
        WaitingForPeers: warning("An update ended while the member waits for its peers in other Kubernetes clusters."),
        Scaled: normal("The StatefulSet's `replicas` was set."),
        Adding: normal("A scale-up added a member to the cluster record."),
        Removing: normal("A scale-down removed a member from the cluster record."),
        Restarting: normal("An update restarts a member. As a Warning: a sidecar restarts its own pod, and says why."),
        Upgrading: normal("An upgrade to another minor version passed its checks and began."),
        Hibernating: normal("An update began to stop the members, as `hibernate` asks."),
        Hibernated: normal("An update ended with the members stopped and their volumes kept."),
        Waking: normal("An update began to start the members of a cluster that was hibernating."),
        Growing: normal("A claim was asked to expand to `storage.size`."),
        StorageCorrected: normal("The StatefulSet was made again with corrected `storage`, before it had any data."),
    },
    Members: {
        Founded: normal("The cluster was bootstrapped."),
        Joining: normal("A member with an empty volume began to join."),
        Joined: normal("A member has caught up, and counts towards the majority."),
        MemberRemoved: normal("A member was taken off etcd's member list, or left the MySQL group."),
        HandedOver: normal("A planned leader transfer in etcd, or switchover in MySQL, ended."),
        DataSetAside: warning("A member starts empty. The message says why, and where its old data was moved."),
        SpaceFreed: normal("Set-aside data or a snapshot was deleted. The cluster has all of its writes."),
        NoRoomToJoin: warning("A member waits, as data that may hold the only copy of a write fills its volume."),
        ReplacingLostMember: warning(
            "A member's node stayed lost, so its claim and pod are deleted and it is rebuilt.",
        ),
        Refused: warning(
            "A member's init container met a terminal error, such as another cluster's data on its volume.",
        ),
        RecordRestored: normal("The state ConfigMap lacked the newest cluster record, and got it back from a copy."),
        Recovering: normal("`triggers.recover` began to restart the cluster from a surviving member's data."),
        Recovered: normal("The member that the cluster recovers from serves again."),
    },
    etcd: {
        LearnerAdded: normal("A member was added to the member list as a learner."),
        Promoted: normal("A learner caught up and became a voter."),
        LeaderReplaced: warning("A follower took the leadership from a leader whose pod is not ready."),
        MemberUnreachable: warning("The leader deleted a pod that was ready but did not answer, as on a dead node."),
        LockedOut: warning("Authentication is on, and the agent cannot log in. The message gives the remedies."),
        Defragmenting: normal("A member with a large database restarts, to defragment while it has no clients."),
        Defragmented: normal("A member's database file was defragmented."),
        AlarmCleared: normal("A NOSPACE or CORRUPT alarm was cleared, as its cause is gone."),
        SnapshotSaved: normal("A snapshot was saved on the leader's volume before an upgrade."),
    },
    "Taking over an etcd": {
        TakingOver: normal("The checks of `takeOver` passed, and the members begin to join the old cluster."),
        LeadershipTaken: normal("A member took the leadership from one of the old cluster's members."),
        RemovingOldMembers: normal("`takeOver.removeOldMembers` began to act. There is no way back from here."),
        MovingPeerTls: normal("The old members are gone, and a round of restarts moves the peers to Quorate's TLS."),
        PeerUrlUpdated: normal("A member's peer URL was changed from `http` to `https`."),
        TakenOver: normal("The members need nothing more of the old cluster, so `takeOver` may be removed."),
        Abandoning: normal("The members began to leave the old cluster, for `takeOver.abandon` or a destroy."),
        Abandoned: normal("The members have left the old cluster, and their pods are gone."),
        AbandonFailed: warning("A member stops in a destroy while some are still on the old cluster's member list."),
    },
    MySQL: {
        GroupStarted: normal("The member with the most transactions bootstrapped the replication group."),
        JoinedGroup: normal("A member entered the replication group."),
        PrimaryElected: normal("The primary began to take writes, after a start, a failover or a switchover."),
        Demoted: normal("A former primary disconnected its clients."),
        Fenced: warning("A primary was made read-only, as it lacks a majority of the members."),
        ProxyUnreachable: warning(
            "A proxy no longer asks the primary, and is out of the Services until it does again.",
        ),
        ProxyReplaced: warning("A proxy's node is lost, so its pod was deleted and starts on another."),
        PrimaryReplaced: warning("A replica took over from a primary that was out of the write Service."),
        LeftGroup: warning(
            "A member left the group, as its volume is full, stalled or failing, or it held up a switchover.",
        ),
        MemberBehind: normal("A member has been out of the group for 10 s, so no restart of the group waits for it."),
        LocksEnded: warning(
            "A new primary, or a replica that is short of room, ended the connections that held locks.",
        ),
        Cloning: normal("A member began to copy a peer, before it joins the group."),
        LogsPurgedEarly: warning("For lack of room, a member purged binary logs that a peer or the archive may need."),
        Reconfigured: normal("A setting was changed without a restart."),
        EventsLeftOff: warning("Scheduled events do not run, as it is not known whether they were enabled."),
        NoTimeZones: warning("A member could not load the time zone tables from its image."),
        Provisioned: normal("Databases, users and their Secrets were brought in line with the program."),
    },
    "Following a MySQL source": {
        Following: normal("A cluster that exists passed the checks of `replicateFrom`, and follows that source."),
        ReplicationStarted: normal("The primary began to replicate from the source."),
        ReplicationFailed: warning("The primary cannot reach the source, or cannot apply one of its transactions."),
        AccountsCopied: normal("The members took over changes to the source's accounts."),
        FollowerPromoted: normal(
            "The cluster stopped following. As a Warning: it was forced, and says what may be lost.",
        ),
    },
    Certificates: {
        AuthorityCreated: normal("The cluster's CA was created, or taken from `tls.caSecretName`."),
        AuthorityRotated: normal("The cluster moved to a new CA, and still trusts the old one."),
        AuthorityRetired: normal("The cluster stopped trusting its earlier CAs."),
        AuthorityAdmitted: normal("The cluster began to trust the CAs of supplied certificates."),
        AuthorityUnknown: warning("A Secret holds a certificate from a CA that the running members do not trust."),
        CertificateIssued: normal("A certificate was issued or renewed."),
        CertificateTaken: normal("A supplied or cert-manager certificate was put in use."),
        CertificateHeldBack: warning("A supplied certificate is not in use, as it is flawed or from a new CA."),
    },
    Backups: {
        BackupTaken: normal("A backup was stored."),
        BackupVerified: normal(
            "A backup was restored into a scratch server and read, and MySQL's logs after it replayed.",
        ),
        BackupPruned: normal("A backup beyond `backup.keep` and `keepDays` was deleted, or unfinished uploads were."),
        NotPruned: warning("The store does not let backups be deleted: it is locked, or the credentials may not."),
        BaseBackup: normal("No backup leads into MySQL's binary logs, so the log shipper starts one."),
        BackupFailed: warning(
            "A backup, its verification or the pruning after it failed, or its pod was refused, evicted or killed.",
        ),
        Restored: normal(
            "The cluster was bootstrapped from a backup, a file or `initSql`, or got tables by `restore.into`.",
        ),
        Adapted: normal("Something in a dump or in `initSql` was changed or left out, so that it works in a group."),
        ShippingFailed: warning("MySQL's binary logs cannot be copied to the store."),
        LogGap: warning(
            "Binary logs were purged before they were shipped. A backup is started, so that PITR works again.",
        ),
    },
    KubernetesCluster: {
        TeardownFailed: warning("The controller could not tear the hosts down. Recorded on the custom resource."),
    },
};

type Topics = typeof eventTopics;

export type EventReason = { [Topic in keyof Topics]: keyof Topics[Topic] }[keyof Topics];

export const events = Object.assign({}, ...Object.values(eventTopics)) as Record<EventReason, { type: EventType }>;
