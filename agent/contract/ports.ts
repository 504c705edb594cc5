/** Where the sidecar listens: for the kubelet's probes, and for the cluster's other agents. */
export const ports = { probes: 9780, agent: 9781 } as const;

export const probePaths = { alive: "/alive", ready: "/ready", stop: "/stop" } as const;
