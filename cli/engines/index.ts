import type { Engine } from "./engine";
import { etcd } from "./etcd";
import { mysql } from "./mysql";

export const engines: Engine[] = [etcd, mysql];
