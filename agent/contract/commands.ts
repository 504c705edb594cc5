// How a container starts the agent: which bundle it mounts, and which command it gives.

/** The two files of an agent's ConfigMap. Node runs the loader, which unpacks the bundle. */
export const loaderFile = "loader.js";
export const bundleFile = "agent.js.br";

/** Each engine has a bundle for its members' pods and one for every other pod, named after their files in `main/`. */
export const memberBundle = (engine: string): string => `${engine}-member`;
export const jobBundle = (engine: string): string => `${engine}-job`;
export const kubernetesClusterBundle = "kubernetes-cluster";

/** Each cloud's SDK is a bundle of its own, which only a pod that uses that cloud's store mounts. */
export const sdkBundle = (cloud: string): string => `${cloud}-sdk`;
/** Holds the folder in which it is mounted. */
export const sdkVariable = "QUORATE_SDK";

export type MemberCommand = "prepare" | "sidecar";

/** What a program that `quorate shell` starts in a pod prints, once the login that it provides can be used. */
export const loginReady = "ready";

/** The commands in every engine's Job bundle. An engine may add its own. */
export type JobCommand = "apply" | "install-toolbox" | "back-up" | "check-store" | "start-base-backup";
