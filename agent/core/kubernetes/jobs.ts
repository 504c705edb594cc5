import type { Job, JobCondition } from "kubernetes-types/batch/v1";

/** The condition `Complete` or `Failed`, once the Job has ended. */
export function endOf({ status }: Job): JobCondition | undefined {
    return status?.conditions?.find(({ type, status }) => ["Complete", "Failed"].includes(type) && status === "True");
}
