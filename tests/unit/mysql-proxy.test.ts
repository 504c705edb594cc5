import assert from "node:assert/strict";
import type { RoleAnswer } from "../../agent/contract/mysql-proxy";
import { commandsFor } from "../../agent/engines/mysql/proxy/commands";
import { decideRoutes, type Routes } from "../../agent/engines/mysql/proxy/decide";
import { decideProxyPod } from "../../agent/engines/mysql/proxy/proxy-pods";

const all = ["a", "b", "c"];
const says = (takes: RoleAnswer["takes"], primary?: string, online = all) => ({ takes, group: { online, primary } });
const silent = undefined;
const steady: Routes = { primary: "a", readers: ["b", "c"], gone: [] };

function routes(answers: Omit<RoleAnswer, "member">[], before: Routes | null = steady) {
    const named = answers.map((answer, index) => [all[index], answer && { ...answer, member: all[index] }] as const);
    return decideRoutes({ answers: new Map(named), before: before ?? undefined });
}

describe("a proxy's routes", () => {
    const [follows, followsB] = [says("reads", "a"), says("reads", "b", ["b", "c"])];
    const cases: [string, Omit<RoleAnswer, "member">[], Partial<Routes>][] = [
        ["all is well", [says("writes", "a"), follows, follows], {}],
        ["the primary's sidecar is silent, and the group follows it", [silent, follows, follows], {}],
        ["every sidecar is silent", [silent, silent, silent], {}],
        ["the replicas' sidecars are silent", [says("writes", "a"), silent, silent], {}],
        ["a replica lags", [says("writes", "a"), says(undefined, "a"), follows], { readers: ["c"] }],
        ["a switchover begins", [says(undefined, "a"), follows, follows], { primary: undefined }],
        ["the primary's mysqld has died", [{}, follows, follows], { primary: undefined }],
        [
            "the group suspects a silent primary",
            [silent, says("reads", undefined, ["b", "c"]), says("reads", undefined, ["b", "c"])],
            { primary: undefined, gone: ["a"] },
        ],
        [
            "the successor is the first to know",
            [says(undefined, "a"), says("writes", "b"), follows],
            { primary: "b", readers: ["c"] },
        ],
        [
            "a frozen primary's sidecar still claims the role",
            [says("writes", "a"), says("writes", "b", ["b", "c"]), followsB],
            { primary: "b", readers: ["c"] },
        ],
        [
            "two claim the role, and nobody decides between them",
            [says("writes", "a"), says("writes", "b", ["b", "c"]), {}],
            { primary: undefined, readers: [] },
        ],
        [
            "the group elects a member whose sidecar is silent, and so cannot allow writes",
            [{}, silent, followsB],
            { primary: undefined, readers: ["c"], gone: ["a"] },
        ],
    ];
    for (const [title, answers, expected] of cases)
        it(`are right when ${title}`, () => assert.deepEqual(routes(answers), { ...steady, ...expected }));

    it("stay as HAProxy has them until a restarted sidecar has heard from a member", () => {
        assert.equal(routes([silent, silent, silent], null), undefined);
        assert.equal(routes([silent, follows, silent], null).primary, "a");
    });
});

describe("the commands for HAProxy", () => {
    const addresses = new Map([
        ["a", "10.0.0.1"],
        ["b", "fd00::2"],
        ["c", "10.0.0.3"],
    ]);
    const commands = (change: Partial<Routes>, listener: string) =>
        commandsFor({ ...steady, ...change }, all, addresses).filter((command) => command.includes(listener));

    it("end no writer's connection while they hold new ones", () =>
        assert.deepEqual(
            commands({ primary: undefined }, "writes"),
            all.map((member) => `set server writes/${member} state maint`),
        ));

    it("never give writers two members, and end the connections to the former primary", () =>
        assert.deepEqual(commands({ primary: "b" }, "writes"), [
            "set server writes/a state maint",
            "set server writes/c state maint",
            "set server writes/b addr fd00::2",
            "set server writes/b state ready",
            "shutdown sessions server writes/a",
            "shutdown sessions server writes/c",
        ]));

    it("end the readers' connections only to a member that the group has lost", () =>
        assert.deepEqual(commands({ readers: [], gone: ["c"] }, "sessions server reads"), [
            "shutdown sessions server reads/c",
        ]));
});

describe("the primary's care of a proxy's pod", () => {
    function decide(inService: string, state: string[], asks: boolean, anotherAsks: boolean) {
        const [ready, containersReady, lastTransitionTime = "2026-01-01T11:00:00Z"] = state;
        const conditions = [
            { type: "Ready", status: ready, lastTransitionTime },
            { type: "ContainersReady", status: containersReady },
        ];
        const pod = { metadata: { labels: { "quorate/in-service": inService } }, status: { conditions } };
        return decideProxyPod(pod, asks, anotherAsks, new Date("2026-01-01T12:00:00Z"));
    }
    const [ready, starting, lost] = [
        ["True", "True"],
        ["False", "False"],
        ["False", "True"],
    ];

    it("takes out one that is silent, unless all are or it is only starting", () => {
        assert.equal(decide("yes", ready, false, true), "remove");
        assert.equal(decide("yes", ready, false, false), undefined);
        assert.equal(decide("yes", starting, false, true), undefined);
    });

    it("gives one that has just become ready the time to ask", () => {
        assert.equal(decide("yes", [...ready, "2026-01-01T11:59:58Z"], false, true), undefined);
        assert.equal(decide("yes", [...ready, "2026-01-01T11:59:56Z"], false, true), "remove");
    });

    it("puts back one that asks again", () =>
        assert.deepEqual([decide("no", ready, true, true), decide("yes", ready, true, true)], ["add", undefined]));

    it("deletes one whose node is lost, unless it still asks", () =>
        assert.deepEqual([decide("no", lost, false, false), decide("yes", lost, true, true)], ["delete", undefined]));
});
