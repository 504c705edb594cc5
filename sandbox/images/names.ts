/** The images on the nodes, under their stock names. No other image can be pulled. */
export const IMAGES = {
    etcd36: "gcr.io/etcd-development/etcd:v3.6.18",
    etcd37: "gcr.io/etcd-development/etcd:v3.7.5",
    haproxy: "docker.io/library/haproxy:3.0.25",
    mysql80: "docker.io/library/mysql:8.0.33",
    mysql84: "docker.io/library/mysql:8.4.10",
    mysql96: "docker.io/library/mysql:9.6.0",
    node: "docker.io/library/node:24.16.0-slim",
    pause: "registry.k8s.io/pause:3.10.1",
    prometheus: "quay.io/prometheus/prometheus:v2.34.0",
    seaweedfs: "docker.io/chrislusf/seaweedfs:4.18",
    vault: "docker.io/hashicorp/vault:2.0.1",
    vitess: "docker.io/vitess/lite:v24.0.4",
} as const;

export type Image = keyof typeof IMAGES;

export const ALL_IMAGES = Object.keys(IMAGES) as Image[];
