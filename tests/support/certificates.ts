import { issue } from "../../agent/adapters/signing";
import type { KeyPair } from "../../agent/core/ports/pki";
import { aCertificateSpec } from "../unit/support/cluster";

/** The content of a `kubernetes.io/tls` Secret, as someone other than Quorate would fill it. */
export async function suppliedBy(
    authority: KeyPair,
    hosts: string[],
    commonName = "supplied",
    lifetimeSeconds = 86_400,
) {
    const { certificate, key } = await issue(aCertificateSpec({ commonName, hosts, lifetimeSeconds }), authority);
    return { "tls.crt": certificate, "tls.key": key, "ca.crt": authority.certificate };
}
