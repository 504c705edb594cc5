// A healthy cluster of the members m-0, m-1 and m-2, from which each test departs in one respect.
import assert from "node:assert/strict";
import type { CertificateSpec } from "../../../agent/contract/certificates";
import type { ClusterSpec } from "../../../agent/contract/spec";
import type { ClusterRecord, Membership } from "../../../agent/core/record";
import type { MemberStatus, Report } from "../../../agent/core/report";

export const names = (count: number): string[] => Array.from({ length: count }, (_, ordinal) => `m-${ordinal}`);
export const three = names(3);
export const volumeOf = (member: string): string => `volume-of-${member}`;

export function membershipsOf(members: string[], others: Record<string, Membership> = {}): Record<string, Membership> {
    const memberships = members.map((member) => [member, { volume: volumeOf(member), phase: "established" }]);
    return { ...Object.fromEntries(memberships), ...others };
}

export function aRecord(change: Partial<ClusterRecord> = {}): ClusterRecord {
    return {
        format: 1,
        id: "cluster",
        serial: 5,
        bootstrappedAt: "2026-01-01T00:00:00.000Z",
        initialMembers: Object.fromEntries(three.map((member) => [member, volumeOf(member)])),
        memberships: membershipsOf(three),
        version: "3.7",
        storage: { bytes: 2 ** 30, size: "1Gi" },
        ...change,
    };
}

export function aCertificateSpec(change: Partial<CertificateSpec> = {}): CertificateSpec {
    const keys = { certificate: "tls.crt", key: "tls.key", authorities: "ca.crt" };
    return { secretName: "m-tls", keys, commonName: "m", hosts: [], lifetimeSeconds: 9000, copies: [], ...change };
}

export function aSpec<S extends ClusterSpec = ClusterSpec>(change: Partial<S> = {}): S {
    return {
        format: 1,
        engine: "etcd",
        revision: "latest",
        firstOrdinal: 0,
        replicas: 3,
        maxReplicas: 7,
        headlessService: "peers",
        clusterDomain: "cluster.local",
        version: "3.7",
        storage: { bytes: 2 ** 30, size: "1Gi" },
        certificates: {
            authoritySecretName: "m-ca",
            agent: aCertificateSpec(),
            server: aCertificateSpec(),
            peer: aCertificateSpec({ commonName: "etcd peer" }),
            clients: [],
        },
        triggers: {},
        ...change,
    } as ClusterSpec as S;
}

export function aReport<C extends MemberStatus>(member: string, change: Partial<Report<C>> = {}): Report<C> {
    const report = { member, volume: volumeOf(member), revision: "latest", trust: "trusted" };
    return { ...report, serving: true, leader: false, version: "3.7.5", ...change } as Report<C>;
}

/** Asserts a step's kind, and the words that it gives the user. */
export function assertSays(step: { do: string; why?: string; state?: string }, kind: string, words: RegExp): void {
    assert.equal(step.do, kind, JSON.stringify(step));
    assert.match(step.why ?? step.state ?? "", words);
}
