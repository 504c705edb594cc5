import { connectToEtcd, type EtcdTarget } from "../etcd-connection";
import { printHistory } from "./clients";
import { registers } from "./registers";

void printHistory((target: EtcdTarget) => registers(() => connectToEtcd(target)));
