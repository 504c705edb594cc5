import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { scenario } from "./support/scenario";

const [minute, day] = [60_000, 86_400_000];
const skewsMs = { "db-0": 10 * minute, "db-1": 120 * day, "db-2": -120 * day, jobs: day };

/** The sandbox's nodes share a clock, so this shifts `Date` in an agent's process. Its TLS keeps the true time. */
function shiftDate(skews: Record<string, number>) {
    const [real, skewMs] = [Date.now, skews[process.env.QUORATE_POD] ?? skews.jobs];
    Date.now = () => real() + skewMs;
    globalThis.Date = new Proxy(Date, {
        construct: (Real, args) => Reflect.construct(Real, args.length > 0 ? args : [Real.now()]),
    });
}

function program({ quorate, pulumi }, { args, nodeOptions }) {
    const withSkew = ({ type, props, opts }) => {
        if (!/:(Job|StatefulSet)$/.test(type)) return undefined;
        const spec = pulumi.output(props.spec).apply((given) => {
            const { initContainers = [], containers } = given.template.spec;
            for (const container of [...initContainers, ...containers]) {
                if (container.command?.[0] !== "node") continue;
                container.env = [...container.env, { name: "NODE_OPTIONS", value: nodeOptions }];
            }
            return given;
        });
        return { props: { ...props, spec }, opts };
    };
    new quorate.EtcdCluster("db", args, { transforms: [withSkew] });
}

scenario("skew", "etcd whose agents' clocks are all wrong", (s) => {
    const { kubectl, namespace } = s;
    const [project, etcd] = [s.project(), new Etcd(kubectl, "db")];
    const preload = `(${shiftDate})(${JSON.stringify(skewsMs)})`;
    const nodeOptions = `--import=data:text/javascript;base64,${btoa(preload)}`;
    // With this lifetime the sidecars look at the certificates every ten seconds.
    const tls = { lifetimeSeconds: 200 };
    const written = (triggers = {}) => project.write(program, { args: { namespace, tls, triggers }, nodeOptions });

    it("starts, and serves a client", async () => {
        await written().up();
        const seen = Number(await kubectl.run(["exec", "db-1", "-c", "agent", "--", "node", "-p", "`${Date.now()}`"]));
        assert.ok(seen > Date.now() + 119 * day, "the clocks are not shifted");
        await etcd.client(["put", "a", "1"]);
    });

    it("has a sidecar issue a certificate that is valid at once", async () => {
        await kubectl.run(["patch", "secret", "db-client-tls", "--type=merge", "-p", '{"data":null}']);
        await waitFor("a new client certificate", 30, async () => Boolean((await etcd.clientTls()).cert));
        const ageMs = Date.now() - Date.parse(new X509Certificate((await etcd.clientTls()).cert).validFrom);
        assert.ok(4 * minute < ageMs && ageMs < 6 * minute, `it has been valid for ${ageMs} ms`);
        assert.equal(await etcd.client(["get", "a", "--print-value-only"]), "1");
        const issued = await etcd.events("CertificateIssued");
        assert.doesNotMatch(issued.join("\n"), /not yet valid/);
    });

    it("gets its Lease back from an update's pod that is deleted, before the Lease could expire", async () => {
        const holder = async () => (await kubectl.get<any>("lease", "db-disruption")).spec?.holderIdentity ?? "";
        const update = await written({ restart: "1" }).startUp();
        let running = true;
        void update.result.then(() => (running = false));
        try {
            await waitFor("the Job to take the Lease", 90, async () => (await holder()).startsWith("db-update-"));
            const pod = await holder();
            await kubectl.run(["delete", "pod", pod, "--wait=false"]);
            await waitFor("the Lease to be released", 12, async () => (await holder()) !== pod);
            assert.ok((await etcd.events("Restarting")).length < 3, "the update went on to its end");
        } catch (error) {
            console.log(update.output());
            throw error;
        } finally {
            if (running) update.kill();
            await update.result;
        }
    });
});
