// Old and new agents talk to each other during an upgrade. Never edit a path or a text here.
import assert from "node:assert/strict";
import { deliverRestore, peerCalls, Peers, reportRoute } from "../../agent/core/peers";
import { addLearnerCall } from "../../agent/engines/etcd/actions";
import { listLogsCall, readLogStream } from "../../agent/engines/mysql/backup/binlog-source";
import { aReport } from "./support/cluster";

function peersAnswering(reply: string) {
    const sent: string[] = [];
    const call = async (_to, name: string, request: string) => (sent.push(`${name} ${request}`), reply);
    return { sent, peers: new Peers({ peerClient: () => ({ call }) } as any) };
}

describe("format 1 of the requests between agents", () => {
    it("keeps its paths", () => {
        const requests = { ...peerCalls, deliverRestore, addLearnerCall, listLogsCall, readLogStream };
        assert.deepEqual(Object.fromEntries(Object.entries(requests).map(([key, { name }]) => [key, name])), {
            transferLeadership: "handOver",
            removeMember: "expel",
            prepareUpgrade: "prepareUpgrade",
            provision: "provision",
            reconfigure: "reconfigure",
            deliverRestore: "deliver",
            copyBytes: "copyBytes",
            dataBytes: "dataBytes",
            addLearnerCall: "admit",
            listLogsCall: "listLogs",
            readLogStream: "readLog",
        });
    });

    it("reads a released agent's report", async () => {
        const { sent, peers } = peersAnswering('{"result":{"member":"m-0","serving":true,"roster":["m-0","m-1"]}}');
        assert.deepEqual(await peers.report("m-0", "192.0.2.1"), {
            member: "m-0",
            serving: true,
            memberList: ["m-0", "m-1"],
        });
        assert.deepEqual(sent, ["report {}"]);
    });

    it("gives a report that a released agent can read", async () => {
        const route: any = reportRoute(async () => aReport("m-0", { memberList: ["m-0"] }));
        assert.deepEqual(
            [route.name, JSON.parse(await route.call("{}"))],
            ["report", { result: { ...aReport("m-0"), roster: ["m-0"] } }],
        );
    });
});
