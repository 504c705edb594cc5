import { API_PORT, CLUSTER_DOMAIN } from "../addresses";
import { NODE_KUBECONFIG, pkiFile } from "./credentials";
import { Daemon } from "./daemon";
import { FLEX_VOLUME_PLUGINS } from "./disk-driver";
import { CONTROL_PLANE_ADDRESS, forEachNetwork } from "./networks";

const STORE_URL = "http://127.0.0.1:12379";

/** Far above the defaults, which would make tests wait on client-side throttling. */
export const API_RATE = { qps: 500, burst: 1000 };

const CONTROLLER_FLAGS = {
    kubeconfig: NODE_KUBECONFIG,
    "leader-elect": false,
    "secure-port": 0,
    "kube-api-qps": API_RATE.qps,
    "kube-api-burst": API_RATE.burst,
};

export function objectStore(): Daemon {
    return new Daemon("etcd", {
        "data-dir": "/var/lib/etcd",
        "listen-client-urls": STORE_URL,
        "advertise-client-urls": STORE_URL,
        "listen-peer-urls": "http://127.0.0.1:12380",
        // A cluster never outlives its control plane, so this leaves the disk to the databases under test.
        "unsafe-no-fsync": true,
    });
}

export function apiServer(): Daemon {
    return new Daemon("kube-apiserver", {
        "etcd-servers": STORE_URL,
        "advertise-address": CONTROL_PLANE_ADDRESS,
        "secure-port": API_PORT,
        "service-cluster-ip-range": forEachNetwork(({ services }) => services),
        "authorization-mode": "Node,RBAC",
        "allow-privileged": true,
        "client-ca-file": pkiFile("ca.crt"),
        "tls-cert-file": pkiFile("apiserver.crt"),
        "tls-private-key-file": pkiFile("apiserver.key"),
        "service-account-issuer": `https://kubernetes.default.svc.${CLUSTER_DOMAIN}`,
        "service-account-key-file": pkiFile("sa.pub"),
        "service-account-signing-key-file": pkiFile("sa.key"),
        "kubelet-client-certificate": pkiFile("apiserver-kubelet-client.crt"),
        "kubelet-client-key": pkiFile("apiserver-kubelet-client.key"),
        "kubelet-preferred-address-types": "InternalIP",
    });
}

export function controllerManager(): Daemon {
    return new Daemon("kube-controller-manager", {
        ...CONTROLLER_FLAGS,
        "root-ca-file": pkiFile("ca.crt"),
        "service-account-private-key-file": pkiFile("sa.key"),
        "flex-volume-plugin-dir": FLEX_VOLUME_PLUGINS,
    });
}

export function scheduler(): Daemon {
    return new Daemon("kube-scheduler", CONTROLLER_FLAGS);
}
