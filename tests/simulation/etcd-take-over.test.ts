import { etcdTakeOver } from "./engines";
import { describeEngine } from "./suite";

describeEngine(etcdTakeOver, 40);
