// A healthy cluster of the members m-0, m-1 and m-2, from which each test departs in one respect.
import assert from "node:assert/strict";
import type { Condition, Report } from "../../../agent/cluster/engine";
import type { ClusterRecord, Seat } from "../../../agent/cluster/record";
import type { CertificatePlan, Description } from "../../../agent/description";

export const names = (count: number): string[] => Array.from({ length: count }, (_, ordinal) => `m-${ordinal}`);
export const three = names(3);
export const volumeOf = (member: string): string => `volume-of-${member}`;

export function seatsOf(members: string[], others: Record<string, Seat> = {}): Record<string, Seat> {
    const seats = members.map((member) => [member, { volume: volumeOf(member), standing: "established" }]);
    return { ...Object.fromEntries(seats), ...others };
}

export function aRecord(change: Partial<ClusterRecord> = {}): ClusterRecord {
    return {
        format: 1,
        id: "cluster",
        serial: 5,
        foundedAt: "2026-01-01T00:00:00.000Z",
        founders: Object.fromEntries(three.map((member) => [member, volumeOf(member)])),
        seats: seatsOf(three),
        version: "3.7",
        storage: { bytes: 2 ** 30, size: "1Gi" },
        ...change,
    };
}

export function aPlan(change: Partial<CertificatePlan> = {}): CertificatePlan {
    const keys = { certificate: "tls.crt", key: "tls.key", authorities: "ca.crt" };
    return { secretName: "m-tls", keys, commonName: "m", hosts: [], lifetimeSeconds: 9000, copies: [], ...change };
}

export function aDescription<D extends Description = Description>(change: Partial<D> = {}): D {
    return {
        format: 1,
        engine: "etcd",
        revision: "described",
        firstOrdinal: 0,
        replicas: 3,
        maxReplicas: 7,
        headlessService: "peers",
        clusterDomain: "cluster.local",
        version: "3.7",
        storage: { bytes: 2 ** 30, size: "1Gi" },
        certificates: {
            authoritySecretName: "m-ca",
            agent: aPlan(),
            server: aPlan(),
            peer: aPlan({ commonName: "etcd peer" }),
            clients: [],
        },
        triggers: {},
        ...change,
    } as Description as D;
}

export function aReport<C extends Condition>(member: string, change: Partial<Report<C>> = {}): Report<C> {
    const report = { member, volume: volumeOf(member), revision: "described", trust: "trusted" };
    return { ...report, serving: true, leader: false, version: "3.7.5", ...change } as Report<C>;
}

/** Asserts a step's kind, and the words that it gives the user. */
export function assertSays(step: { do: string; why?: string; state?: string }, kind: string, words: RegExp): void {
    assert.equal(step.do, kind, JSON.stringify(step));
    assert.match(step.why ?? step.state ?? "", words);
}
