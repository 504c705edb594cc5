// etcd keeps an alarm after its member is removed, so one that a new member raised would stop the old cluster's writes.
import { alarmActions } from "../port";
import type { OldCluster, Target } from "./old-cluster";

export async function clearAlarmsOfFormer(old: OldCluster, target: Target): Promise<void> {
    const { etcd, members, status } = await old.view(target);
    if (status.errors.length === 0) return;
    const { alarms } = await etcd.call("Maintenance/Alarm", { action: alarmActions.list });
    // Member 0 stands for a mismatch with no majority, which only a person can judge.
    for (const alarm of alarms.filter(({ memberId }) => memberId !== "0" && !members.some(({ id }) => id === memberId)))
        await etcd.call("Maintenance/Alarm", { action: alarmActions.clear, ...alarm });
}
