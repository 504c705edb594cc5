import { largeAndFragmented, returnAfterRecovery, twoLostVolumes, updateWhileFragmented } from "./directed-histories";
import { etcdServers } from "./etcd/servers";
import { lastingHistoryOf } from "./history";
import { lostNodeSituations } from "./lost-node-histories";
import { describeEngine } from "./suite";

describeEngine("etcd", etcdServers, 240, {
    "an update meets a defragmentation": updateWhileFragmented,
    "a member returns after a recovery": returnAfterRecovery,
    "faults stay": lastingHistoryOf,
    "members restart in order to defragment": largeAndFragmented,
    "two members lose their volumes at once": twoLostVolumes,
    ...lostNodeSituations,
});
