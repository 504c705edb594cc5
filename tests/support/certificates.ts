import { issue } from "../../agent/certificates/signing";
import type { KeyPair } from "../../agent/certificates/policy";
import { aPlan } from "../unit/support/cluster";

/** The content of a `kubernetes.io/tls` Secret, as someone other than Quorate would fill it. */
export async function suppliedBy(
    authority: KeyPair,
    hosts: string[],
    commonName = "supplied",
    lifetimeSeconds = 86_400,
) {
    const { certificate, key } = await issue(aPlan({ commonName, hosts, lifetimeSeconds }), authority);
    return { "tls.crt": certificate, "tls.key": key, "ca.crt": authority.certificate };
}
