import { shortChaosRun } from "./support/chaos";

shortChaosRun("etcd");
