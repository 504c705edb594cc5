import { join } from "node:path";
import { varLibOf } from "../paths";
import { requireSandbox } from "./process";

/** A path of the control plane's own mounts, as the host can reach it. */
export const onControlPlane = (path: string): string => `/proc/${requireSandbox().pid}/root${path}`;

export const containerdRootOf = (worker: string): string => join(varLibOf(worker), "containerd");
