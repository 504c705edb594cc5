// The node that is powered off stays off.
import assert from "node:assert/strict";
import { createAuthority } from "../../agent/adapters/signing";
import { expiryOf } from "../../agent/tls/policy";
import { findPod, powerOff } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { Both, unhurried, withBoth } from "./support/both";
import { ownVolumes, Quorate } from "./support/command";
import { becomesUnreachable } from "./support/nodes";
import { scenario } from "./support/scenario";

scenario("hibernation-faults", "hibernation of clusters that are new, or that lack a member", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl, unhurried);
    const quorate = new Quorate(s);
    const program = (hibernate: boolean) =>
        withBoth(project, { namespace, hibernate, tls: { caSecretName: "ca" }, ...ownVolumes("network") });
    const members = () => kubectl.list<any>("pods", "quorate/cluster");

    async function supplyCa(madeAt?: Date) {
        const { certificate, key } = await createAuthority(madeAt);
        const stringData = { "tls.crt": certificate, "tls.key": key };
        await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "ca" }, stringData });
        return expiryOf(certificate).getTime();
    }

    it("creates them first, and wakes them once the CA that expired meanwhile is replaced", async () => {
        const lifetimeMs = expiryOf((await createAuthority()).certificate).getTime() - Date.now();
        const expiry = await supplyCa(new Date(Date.now() - lifetimeMs + 200_000));
        await program(true).up();
        assert.deepEqual(await members(), []);
        assert.ok((await kubectl.secret("shop-mysql-user-app")).password);

        await waitFor("the CA to expire", 200, async () => Date.now() > expiry + 2000);
        assert.match(await program(false).failingUp(), /tls\.caSecretName is "ca", but its tls\.crt has expired/);
        assert.deepEqual([await members(), (await quorate.status("shop")).health], [[], "down"]);
        await supplyCa();
        await project.up();
        await both.underLoad(() => both.whole());
    });

    let lost: Record<string, string>;

    it("stops the others when the primary's node is dead, and names what is left", async () => {
        const { node } = await findPod(namespace, await both.mysql.leader());
        const there = (await members())
            .filter(({ spec }) => spec.nodeName === node)
            .map(({ metadata }) => metadata.name);
        lost = {
            db: there.find((name) => name.startsWith("db-")),
            shop: there.find((name) => name.startsWith("shop-")),
        };
        await powerOff(node);
        // Until then the scheduler could put the update's own pod there.
        await becomesUnreachable(kubectl, node);
        const output = await program(true).up();
        for (const member of Object.values(lost)) {
            assert.match(output, new RegExp(`${member} was not sound`));
            assert.match(output, new RegExp(`The pod ${member} is still there, as its node does not answer`));
        }
        assert.deepEqual(
            (await members()).map(({ metadata }) => metadata.name),
            there,
        );
    });

    it("wakes without that member, whose replacement lets the update end", async () => {
        const update = await program(false).startUp();
        for (const [name, member] of Object.entries(lost)) {
            await quorate.becomes(name, "degraded", 120);
            await quorate.run("replace", name, member, "--yes", "--node-is-off");
        }
        const { ok, output } = await update.result;
        assert.ok(ok, output);
        await both.underLoad(() => both.whole());
    });
});
