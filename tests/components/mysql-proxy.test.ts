import assert from "node:assert/strict";
import { MysqlCluster } from "../../components";
import { containersOf, memberPodIn, selects, specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { later, type Run, runProgram } from "./support/program";

describe("MysqlCluster's proxy", () => {
    const deploy = (args: object, name = "shop", opts = {}) => runProgram(() => new MysqlCluster(name, args, opts));
    const proxyPodIn = (run: Run) => memberPodIn(run, "shop-mysql-proxy");
    const waitIn = (run: Run) => run.all("StatefulSetPatch").find(({ name }) => name === "shop-proxy");
    let [direct, proxied]: Run[] = [];
    before(async () => ([direct, proxied] = [await deploy({}), await deploy({ proxy: { enabled: true } })]));

    it("costs nothing while it is off", async () => {
        const inputsIn = (run: Run) => Object.fromEntries(run.resources.map(({ urn, inputs }) => [urn, inputs]));
        assert.deepEqual(inputsIn(await deploy({ proxy: { enabled: false, replicas: 3 } })), inputsIn(direct));
        assert.doesNotMatch(JSON.stringify(direct.all("Role").map(({ inputs }) => inputs)), /proxy/);
    });

    it("changes neither the members' pods nor the outputs", () => {
        assert.deepEqual(memberPodIn(proxied, "shop-mysql"), memberPodIn(direct));
        assert.deepEqual(proxied.outputs, direct.outputs);
    });

    it("is what both hosts lead to, once it is ready, and nothing else selects", () => {
        const { labels } = proxyPodIn(proxied).metadata;
        const leading = [...proxied.all("Service"), ...proxied.all("ServicePatch")].filter(({ inputs }) =>
            selects(inputs.spec.selector, labels),
        );
        assert.deepEqual(
            leading
                .map(({ inputs: { metadata, spec } }) => [metadata.name, spec.ports[0].port, spec.ports[0].targetPort])
                .sort(),
            [
                ["shop-mysql-master", 3306, 3306],
                ["shop-mysql-replicas", 3306, 3307],
            ],
        );
        for (const { dependencies } of leading) assert.ok(dependencies.includes(waitIn(proxied).urn));
        const budgets = proxied
            .all("PodDisruptionBudget")
            .filter(({ inputs }) => selects(inputs.spec.selector.matchLabels, labels));
        assert.deepEqual(
            budgets.map(({ inputs }) => inputs.spec.maxUnavailable),
            [1],
        );
    });

    it("starts whether or not the update's Job succeeds, and is checked after each Job", async () => {
        const job = proxied.one("JobPatch").urn;
        assert.ok(!proxied.one("StatefulSet", "shop-mysql-proxy").dependencies.includes(job));
        assert.ok(waitIn(proxied).dependencies.includes(job));
        const again = await deploy({ proxy: {}, triggers: { retry: "1" } });
        assert.notDeepEqual(waitIn(again).inputs, waitIn(proxied).inputs);
    });

    it("may only read the members' pods, and has no Secret", () => {
        const { rules } = proxied.one("Role", "shop-mysql-proxy").inputs;
        assert.deepEqual(
            rules.map(({ resources, verbs }) => [resources, verbs]),
            [[["pods"], ["get", "watch"]]],
        );
        assert.doesNotMatch(JSON.stringify(proxyPodIn(proxied).spec.volumes), /secret/i);
    });

    it("keeps its pods when the members are scaled, and tells them its own", async () => {
        const run = await deploy({ replicas: 5, proxy: { replicas: later(3) } });
        assert.deepEqual(proxyPodIn(run), proxyPodIn(proxied));
        assert.equal(run.one("StatefulSet", "shop-mysql-proxy").inputs.spec.replicas, 3);
        assert.deepEqual(
            specIn<any>(run, "shop-mysql").proxy.pods,
            [0, 1, 2].map((n) => `shop-mysql-proxy-${n}`),
        );
    });

    it("comes from the mirror, and is not held to the members' pod affinity", async () => {
        const term = { topologyKey: "rack", labelSelector: { matchLabels: { app: "cache" } } };
        const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
        const pod = proxyPodIn(
            await deploy({ proxy: {}, registry: { mirror: "mirror.example.com" }, scheduling: { affinity } }),
        );
        for (const { image } of containersOf(pod)) assert.match(image, /^mirror\.example\.com\//);
        assert.deepEqual(Object.keys(pod.spec.affinity), ["podAntiAffinity"]);
    });

    it("can be turned off in a protected component", async () => {
        const run = await deploy({ proxy: {}, networkPolicy: {}, monitoring: {} }, "shop", { protect: true });
        const own = run.resources.filter(({ name }) => name.includes("proxy"));
        assert.ok(own.length >= 8);
        assert.deepEqual(
            own.filter(({ options }) => options.protect !== false).map(({ urn }) => urn),
            [],
        );
    });

    it("has names that fit, for the longest cluster name", async () => {
        const names = (await deploy({ proxy: {} }, "n".repeat(46)))
            .all("StatefulSet")
            .map(({ inputs }) => inputs.metadata.name);
        assert.deepEqual([new Set(names).size, names.map(({ length }) => length)], [2, [52, 52]]);
    });

    refuses(MysqlCluster, [[{ proxy: { replicas: 1 } }, "proxy.replicas is 1", /2 to 16/]]);
});
