// What the update's Job writes in the state ConfigMap for Pulumi to show.

/** The last value of the key `progress`, whether the update succeeded or not. Pulumi prints it before each other value. */
export const finishedProgress = (jobUid: string): string => `end-${jobUid.slice(0, 6)}`;

/** The Job's own uid. A failed update that is run again has the same arguments, and must not meet the earlier end. */
export const jobUidVariable = "QUORATE_JOB_UID";

/** Set for a Job with no deadline. It writes its uid to the key `started` of `restoreStartName`, for which Pulumi waits. */
export const tellsOfStartVariable = "QUORATE_TELLS_OF_START";

/** Begins the pod's last message when the cause is in the key `error`, from which Pulumi shows it. */
export const errorIsShown = "For the cause, see above or run";

/** The keys that come with the last progress. */
export interface Outcome {
    error?: string;
    /** What the user must be told, although it fails no update. */
    notes?: string;
}
