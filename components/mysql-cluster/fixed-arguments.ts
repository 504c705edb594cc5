import { settingOf } from "../../agent/contract/mysql";
import { fixedSettings } from "../engines/mysql/settings";
import { inMemberAddresses } from "../workload/guards/changes";
import type { FixedArgument, FixedArguments } from "../workload/guards/guard";
import type { MysqlClusterArgs } from "./args";
import { sharedServiceName } from "./services";

function fixedSetting(setting: string, usual: string): FixedArgument<MysqlClusterArgs> {
    return {
        within: "settings",
        read: ({ settings }) => (settingOf(settings ?? {}, setting) as string | undefined) ?? usual,
        reason: "It is fixed when the data is created. To get there, load a mysqldump into a second cluster with restore.file.",
    };
}

export const fixedArguments: FixedArguments<MysqlClusterArgs> = {
    headlessServiceName: {
        within: "headlessServiceName",
        read: (values) => values.headlessServiceName ?? sharedServiceName,
        reason: inMemberAddresses,
    },
    ...Object.fromEntries(
        Object.entries(fixedSettings).map(([setting, usual]) => [`settings.${setting}`, fixedSetting(setting, usual)]),
    ),
};
