import { certifiedName } from "../../lib/validation/addresses";
import * as kubernetes from "../../lib/validation/kubernetes";
import type { Problems } from "../../lib/validation/problems";
import {
    boolean,
    type Fields,
    input,
    integer,
    known,
    matching,
    object,
    required,
    set,
} from "../../lib/validation/rules";
import type { TriggersArgs } from "../../model/args/cluster";
import type { IssuerArgs, TlsArgs } from "../../model/args/tls";

const tenYears = 3650 * 86_400;
const shortestFromIssuer = 3600;

export const lifetimeRule = input(integer(60, 2 * tenYears));

export const tlsFields: Fields<TlsArgs> = {
    enabled: boolean,
    caSecretName: input(kubernetes.objectName),
    lifetimeSeconds: lifetimeRule,
    extraNames: input(set(input(certifiedName), 100)),
    serverSecretName: input(kubernetes.objectName),
    issuer: object<IssuerArgs>({
        name: required(input(kubernetes.objectName)),
        kind: input(matching(/^[A-Z][A-Za-z0-9]*$/, "Give a kind such as Issuer or ClusterIssuer.")),
        group: input(kubernetes.objectName),
    }),
};

/** With the further fields of a component whose clients have certificates. */
type AnyTls = TlsArgs & {
    clientSecretName?: TlsArgs["serverSecretName"];
    clientLifetimeSeconds?: TlsArgs["lifetimeSeconds"];
};

export function checkTls(tls: AnyTls = {}, triggers: TriggersArgs = {}, problems: Problems): void {
    if (tls.caSecretName !== undefined && triggers.rotateCa !== undefined) {
        problems.add(
            "triggers.rotateCa",
            triggers.rotateCa,
            "With tls.caSecretName the CA is yours: remove this, and name a Secret with the new CA.",
        );
    }
    if (!tls.issuer) return;
    for (const field of ["serverSecretName", "clientSecretName"] as const) {
        if (tls[field]) problems.add(`tls.${field}`, tls[field], "tls.issuer is given as well. Keep one of the two.");
    }
    for (const field of ["lifetimeSeconds", "clientLifetimeSeconds"] as const) {
        if ((known(tls[field]) ?? Infinity) < shortestFromIssuer)
            problems.add(`tls.${field}`, tls[field], `cert-manager needs at least ${shortestFromIssuer}.`);
    }
}
