// The names that the CoreOS etcd operator gave things, which Vault's operator took over.
import type { CertificateKeys } from "../../agent/contract/certificates";
import type { Labels } from "../model/kubernetes";
import type { EtcdProfile } from "./profile";

const keysNamed = (stem: string): CertificateKeys => ({
    certificate: `${stem}.crt`,
    key: `${stem}.key`,
    authorities: `${stem}-ca.crt`,
});

export const coreosKeys: EtcdProfile["keys"] = {
    client: keysNamed("etcd-client"),
    server: keysNamed("server"),
    peer: keysNamed("peer"),
};

export const coreosLabels = (cluster: string): Labels => ({ app: "etcd", etcd_cluster: cluster });
