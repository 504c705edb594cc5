import { dirname } from "node:path";
import { IMAGES } from "../../images/names";
import { CNI_DIRECTORY } from "../../tools/debian";
import { CLUSTER_DOMAIN, hostAndPort, MIRROR, ZONES } from "../addresses";
import { cgroupOf } from "../cgroups";
import { configFile } from "./config-file";
import { API_RATE } from "./control-plane";
import { NODE_KUBECONFIG, pkiFile } from "./credentials";
import { Daemon } from "./daemon";
import { FLEX_VOLUME_PLUGINS } from "./disk-driver";
import { CONTROL_PLANE_ADDRESS, forEachNetwork, networks } from "./networks";

export function containerRuntime(worker: string): Daemon {
    const ipam = { type: "host-local", ranges: networks.map((network) => [{ subnet: network.podsOf(worker) }]) };
    const mirrorUrl = `http://${hostAndPort(CONTROL_PLANE_ADDRESS, MIRROR.port)}`;
    // containerd 1.6 ignores a file that has no `host` table.
    const hosts = `server = "${mirrorUrl}"\n[host."${mirrorUrl}"]\n`;
    const mirror = configFile(`registries/${MIRROR.host}/hosts.toml`, hosts);
    const network = configFile("cni/pods.conflist", {
        cniVersion: "1.0.0",
        name: "pods",
        plugins: [{ type: "bridge", bridge: "cni0", isDefaultGateway: true, hairpinMode: true, ipam }],
    });
    // The two switches let it run without CAP_SYS_RESOURCE and without the hugetlb controller.
    const config = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${IMAGES.pause}"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = { bin_dir = "${CNI_DIRECTORY}", conf_dir = ${JSON.stringify(dirname(network))} }
registry = { config_path = ${JSON.stringify(dirname(dirname(mirror)))} }
`;
    return new Daemon("containerd", { config: configFile("containerd.toml", config) });
}

/** Nothing is reserved and no system pod runs, so each worker offers pods all of the machine's CPU. */
export function kubelet(worker: string): Daemon {
    const config = configFile("kubelet.yaml", {
        apiVersion: "kubelet.config.k8s.io/v1beta1",
        kind: "KubeletConfiguration",
        authentication: { x509: { clientCAFile: pkiFile("ca.crt") } },
        containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
        cgroupDriver: "cgroupfs",
        cgroupRoot: cgroupOf(worker),
        clusterDNS: [CONTROL_PLANE_ADDRESS],
        clusterDomain: CLUSTER_DOMAIN,
        resolvConf: configFile("empty-resolv.conf", ""),
        volumePluginDir: FLEX_VOLUME_PLUGINS,
        maxPods: 110,
        kubeAPIQPS: API_RATE.qps,
        kubeAPIBurst: API_RATE.burst,
        registryPullQPS: 0,
        serializeImagePulls: false,
        failSwapOn: false,
        // Makes it carry on without CAP_SYS_RESOURCE.
        featureGates: { KubeletInUserNamespace: true },
        // A full host disk is no reason to evict pods, or to delete images that cannot be pulled again.
        evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%" },
        imageGCHighThresholdPercent: 100,
    });
    return new Daemon("kubelet", {
        config,
        kubeconfig: NODE_KUBECONFIG,
        "node-ip": forEachNetwork((network) => network.addressOf(worker)),
        "node-labels": `topology.kubernetes.io/zone=${ZONES[worker]}`,
    });
}
