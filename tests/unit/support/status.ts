// Builds what the `quorate` command sees of a cluster of three, whose first member leads.
import { etcd } from "../../../cli/engines/etcd";
import { mysql } from "../../../cli/engines/mysql";
import type { Answer, Observation } from "../../../cli/status/observe";
import { aRecord, aSpec, membershipsOf, three } from "./cluster";

export const now = new Date("2030-01-01T12:00:00Z");
export const minutesAgo = (minutes: number) => new Date(now.getTime() - minutes * 60_000).toISOString();

export interface MemberSeen {
    pod?: null;
    ready?: boolean;
    state?: string;
    /** Set as by the node controller. */
    nodeLost?: true;
    serverDown?: true;
    silence?: Answer["silence"];
    metrics?: Record<string, number>;
}

function podOf(engine: typeof etcd | typeof mysql, name: string, leads: boolean, seen: MemberSeen) {
    const { ready = true, nodeLost, serverDown } = seen;
    const role = leads ? engine.roles.leader : engine.roles.follower;
    const condition = (type: string, holds: boolean) => ({ type, status: holds ? "True" : "False" });
    return {
        metadata: {
            name,
            labels: { "quorate/role": role, role: leads ? "master" : "replica" },
            annotations: { "quorate/state": seen.state ?? role },
        },
        spec: { nodeName: `node-of-${name}`, containers: [] },
        status: {
            conditions: [condition("Ready", ready && !nodeLost), condition("ContainersReady", ready)],
            initContainerStatuses: [{ name: "agent", state: { running: {} } }],
            containerStatuses: [{ name: engine.name, state: serverDown ? { waiting: {} } : { running: {} } }],
        },
    };
}

export function observationOf(
    engineName: "etcd" | "mysql",
    members: Record<number, MemberSeen> = {},
    more: any = {},
): Observation {
    const engine = { etcd, mysql }[engineName];
    const [pods, answers] = [new Map(), new Map<string, Answer>()];
    three.forEach((name, ordinal) => {
        const seen = members[ordinal] ?? {};
        if (seen.pod !== null) pods.set(name, podOf(engine, name, ordinal === 0, seen));
        const usual = {
            quorate_member_serving: 1,
            quorate_member_leader: Number(ordinal === 0),
            quorate_volume_size_bytes: 100,
            quorate_volume_free_bytes: 90,
        };
        const samples = Object.entries({ ...(seen.silence || seen.pod === null ? {} : usual), ...seen.metrics });
        answers.set(name, {
            silence: seen.silence,
            metrics: samples.map((sample) => `${sample.join(" ")}\n`).join(""),
        });
    });
    const { spec, record, state = {}, ...rest } = more;
    const cluster = {
        ...{
            client: { namespace: "db" },
            program: "quorate",
            flags: [],
            cluster: "m",
            name: "main",
            engine,
            members: three,
            pods,
            state,
        },
        spec: aSpec({ engine: engineName, maxLagSeconds: 30, ...spec }),
        record: aRecord({ memberships: membershipsOf(three), ...record }),
    };
    return { cluster, now, answers, jobs: [], warnings: [], unread: [], ...rest };
}
