import { byRestoring, inMemberAddresses } from "../workload/guards/changes";
import type { FixedArguments } from "../workload/guards/guard";
import { headless } from "../workload/services";
import type { EtcdLockserverArgs } from "./args";

const replacesService =
    "The Service would be replaced under its clients. To get there, declare a second Service with that address.";

export const fixedArguments: FixedArguments<EtcdLockserverArgs> = {
    vitessCluster: {
        within: "vitessCluster",
        read: (values) => values.vitessCluster,
        reason: `It is in the Services' selectors and in the root path. ${byRestoring}`,
    },
    localMemberIndex: {
        within: "localMemberIndex",
        read: (values) => values.localMemberIndex,
        reason: inMemberAddresses,
    },
    advertisePeerURLs: {
        within: "advertisePeerURLs",
        read: (values) => values.advertisePeerURLs?.join(", "),
        reason: inMemberAddresses,
    },
    "clientService.clusterIP": {
        within: "clientService",
        read: (values) => values.clientService?.clusterIP,
        reason: replacesService,
    },
    "peerService.clusterIP": {
        within: "peerService",
        read: (values) => values.peerService?.clusterIP ?? headless.clusterIP,
        reason: replacesService,
    },
};
