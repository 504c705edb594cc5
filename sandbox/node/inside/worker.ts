import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { IMAGES } from "../../images/names";
import { state } from "../../paths";
import { CNI_DIRECTORY } from "../../tools/debian";
import { CLUSTER_DOMAIN, NODE_ADDRESS, OTHER_DOMAIN, POD_RANGE } from "../addresses";
import { CGROUP_ROOT } from "../cgroups";
import { configFile } from "./config-file";
import { API_RATE } from "./control-plane";
import { CONTEXT_NAME, NODE_KUBECONFIG, pkiFile } from "./credentials";
import { Daemon } from "./daemon";

export const DNS_READY_URL = "http://127.0.0.1:8181/ready";
export const PROXY_READY_URL = "http://127.0.0.1:10256/healthz";

export function containerRuntime(): Daemon {
    const ipam = { type: "host-local", ranges: [[{ subnet: POD_RANGE }]] };
    const network = configFile("cni/pods.conflist", {
        cniVersion: "1.0.0",
        name: "pods",
        plugins: [{ type: "bridge", bridge: "cni0", isDefaultGateway: true, hairpinMode: true, ipam }],
    });
    // The two switches let it run without CAP_SYS_RESOURCE and without the hugetlb controller.
    const config = `version = 2
root = ${JSON.stringify(state.containerd)}
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${IMAGES.pause}"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = { bin_dir = "${CNI_DIRECTORY}", conf_dir = ${JSON.stringify(dirname(network))} }
`;
    return new Daemon("containerd", { config: configFile("containerd.toml", config) });
}

/** Nothing is reserved and no system pod runs, so all of the machine's CPU is there for pods to request. */
export function kubelet(): Daemon {
    const config = configFile("kubelet.yaml", {
        apiVersion: "kubelet.config.k8s.io/v1beta1",
        kind: "KubeletConfiguration",
        authentication: { x509: { clientCAFile: pkiFile("ca.crt") } },
        containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
        cgroupDriver: "cgroupfs",
        cgroupRoot: CGROUP_ROOT,
        clusterDNS: [NODE_ADDRESS],
        clusterDomain: CLUSTER_DOMAIN,
        resolvConf: configFile("empty-resolv.conf", ""),
        volumePluginDir: "/var/lib/flex-volumes",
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
    return new Daemon("kubelet", { config, kubeconfig: NODE_KUBECONFIG, "node-ip": NODE_ADDRESS });
}

export function serviceProxy(): Daemon {
    return new Daemon("kube-proxy", {
        kubeconfig: NODE_KUBECONFIG,
        "proxy-mode": "iptables",
        "cluster-cidr": POD_RANGE,
        // Zero leaves the machine's conntrack settings as they are.
        "conntrack-max-per-core": 0,
        "conntrack-tcp-timeout-established": 0,
        "conntrack-tcp-timeout-close-wait": 0,
    });
}

/** Answers in the usual domain are cached for 30 s, as in many real clusters. Outside names must not exist, or search paths would break. */
export function dnsServer(): Daemon {
    const zones = `${CLUSTER_DOMAIN} ${OTHER_DOMAIN} in-addr.arpa ip6.arpa`;
    const corefile = `${zones} {
    errors
    ready 127.0.0.1:8181
    kubernetes ${zones} {
        kubeconfig "${NODE_KUBECONFIG}" ${CONTEXT_NAME}
        pods insecure
        ttl 30
    }
    cache 30 ${CLUSTER_DOMAIN}
    loadbalance
}
. {
    template ANY ANY {
        rcode NXDOMAIN
    }
}
`;
    const conf = configFile("Corefile", corefile);
    writeFileSync(
        state.resolvConf,
        `nameserver ${NODE_ADDRESS}\nsearch svc.${CLUSTER_DOMAIN} ${CLUSTER_DOMAIN}\noptions ndots:5\n`,
    );
    return new Daemon("coredns", { conf });
}
