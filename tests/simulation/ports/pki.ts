// Certificates with no cryptography: PEM-shaped texts that name their subject, their issuer and their life.
import type { Credentials } from "../../../agent/core/ports/network";
import type { KeyPair, Pki } from "../../../agent/core/ports/pki";
import { type Agent, notSimulated } from "./agent";

const pem = (label: string, body: string): string => `-----BEGIN ${label}-----\n${body}\n-----END ${label}-----\n`;

/** Reads the first certificate of a bundle. */
function parse(bundle = "") {
    const [, subject, issuer, issuedMs, expiresMs] =
        /subject=(\d+) issuer=(\d+) from=(\d+) to=(\d+)/.exec(bundle) ?? [];
    return { subject, issuer, issuedMs: Number(issuedMs), expiresMs: Number(expiresMs) };
}

export function trusts({ ca }: Credentials, { cert }: Credentials): boolean {
    const start = cert.indexOf("issuer=") + "issuer=".length;
    return ca.includes(`subject=${cert.slice(start, cert.indexOf(" ", start))} `);
}

export function fakePki({ world, process }: Agent): Pki {
    function sign(lifetimeSeconds: number, at: Date, by?: KeyPair): KeyPair {
        const [subject, now] = [world.newId(), at.getTime()];
        const issuer = by ? parse(by.certificate).subject : subject;
        const body = `subject=${subject} issuer=${issuer} from=${now} to=${now + lifetimeSeconds * 1000}`;
        return { certificate: pem("CERTIFICATE", body), key: pem("PRIVATE KEY", String(subject)) };
    }

    return {
        createAuthority: (now) => process.request(() => sign(1e9, now)),
        issue: (spec, by, now) => process.request(() => sign(spec.lifetimeSeconds, now, by)),
        crossSign: () => notSimulated(world, "a rotation of the CA"),
        reasonToIssue(present, _, authority, now) {
            const { issuer, issuedMs, expiresMs } = parse(present.certificate);
            if (!issuer) return "there was none";
            if (issuer !== parse(authority).subject) return "the CA changed";
            return now > issuedMs + ((expiresMs - issuedMs) * 2) / 3 ? "two thirds of its life had passed" : undefined;
        },
        expiryOf: (certificate) => new Date(parse(certificate).expiresMs),
    };
}
