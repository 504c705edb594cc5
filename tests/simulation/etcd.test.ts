import { etcd } from "./engines";
import { describeEngine } from "./suite";

describeEngine(etcd, 240);
