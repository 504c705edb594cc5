import type { Pki } from "../core/ports/pki";
import { expiryOf, reasonToIssue } from "../tls/policy";

/** The X.509 library is loaded only when something must be signed, so that a sidecar seldom carries it in memory. */
const signing = (): Promise<typeof import("./signing.js")> => import("./signing.js");

export const x509Pki: Pki = {
    createAuthority: async (now) => (await signing()).createAuthority(now),
    crossSign: async (certificate, by, now) => (await signing()).crossSign(certificate, by, now),
    issue: async (spec, by, now) => (await signing()).issue(spec, by, now),
    reasonToIssue,
    expiryOf,
};
