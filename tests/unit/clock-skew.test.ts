import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { mock } from "node:test";
import { createAuthority } from "../../agent/adapters/signing";
import { retrying } from "../../agent/core/kubernetes/retry";
import { contentOf } from "../../agent/core/kubernetes/secrets";
import { changeAuthority, dueChange } from "../../agent/tls/authority";
import { splitPem } from "../../agent/tls/credentials";
import { backdatingMs } from "../../agent/tls/policy";
import { ensureCertificates } from "../../agent/tls/renewal";
import { suppliedBy } from "../support/certificates";
import { apiServerDouble } from "./support/api-server";
import { aCertificateSpec } from "./support/cluster";
import { localPorts } from "./support/ports";

const [minute, day] = [60_000, 86_400_000];

describe("certificates, where a node's clock is wrong,", () => {
    const server = apiServerDouble();
    const leaf = (secretName: string) => aCertificateSpec({ secretName, lifetimeSeconds: 90 * 86_400 });
    const source = { secretName: "mine", argument: "tls.serverSecretName", hosts: ["db"] };
    let spec: any, context: any, events: string[];

    const put = (name: string, content: Record<string, string> = {}) => {
        const data = Object.fromEntries(Object.entries(content).map(([key, text]) => [key, btoa(text)]));
        server.objects[`secrets/${name}`] = { metadata: { name }, data };
    };
    const stored = (name: string) => contentOf(server.objects[`secrets/${name}`]);
    const renew = () => ensureCertificates(context, spec);

    async function onNode<T>(skewMs: number, work: () => Promise<T>): Promise<T> {
        mock.timers.enable({ apis: ["Date"], now: Date.now() + skewMs });
        return work().finally(() => mock.timers.reset());
    }

    function assertJustIssued(pem: string) {
        const issuedAt = Date.parse(new X509Certificate(pem).validFrom) + backdatingMs;
        const offSeconds = Math.round((issuedAt - server.now.getTime()) / 1000);
        assert.ok(Math.abs(offSeconds) < 30, `its dates are off by ${offSeconds} s`);
    }

    beforeEach(() => {
        for (const name of ["ca", "agent", "server"]) put(name);
        const certificates = { authoritySecretName: "ca", agent: leaf("agent"), server: leaf("server"), clients: [] };
        [spec, events] = [{ triggers: {}, certificates }, []];
        const api = retrying(server.api, localPorts.clock, 1000);
        context = { ...localPorts, api, namespace: "db", recordEvent: async (_, message) => events.push(message) };
    });

    for (const [wrong, skewMs] of Object.entries({
        "6 minutes fast": 6 * minute,
        "6 minutes slow": -6 * minute,
        "4 months fast": 120 * day,
        "4 months slow": -120 * day,
        "40 years fast": 40 * 365 * day,
    })) {
        describe(wrong, () => {
            it("are dated by the API server, as are the CA and its successor", async () => {
                await onNode(skewMs, renew);
                [stored("ca")["ca.crt"], stored("server")["tls.crt"]].forEach(assertJustIssued);
                spec.triggers.rotateCa = "1";
                await onNode(skewMs, () => changeAuthority(context, spec, "rotate").then(renew));
                const chain = splitPem(stored("server")["tls.crt"]);
                assert.equal(chain.length, 2);
                [stored("ca")["ca.crt"], ...chain].forEach(assertJustIssued);
            });

            it("are renewed when they are due, and no sooner", async () => {
                await renew();
                const first = stored("server");
                await onNode(skewMs, renew);
                assert.deepEqual(stored("server"), first);
                server.now = new Date(Date.now() + 61 * day);
                await onNode(61 * day + skewMs, renew);
                assertJustIssued(stored("server")["tls.crt"]);
            });

            it("are taken from the user, and kept when their Secret is lost", async () => {
                const [own, other] = [await createAuthority(), await createAuthority()];
                put("own-ca", { "tls.crt": own.certificate, "tls.key": own.key });
                put("mine", await suppliedBy(other, source.hosts));
                const supplied = stored("mine")["tls.crt"];
                spec.certificates.suppliedAuthoritySecretName = "own-ca";
                spec.certificates.server.source = source;
                await onNode(skewMs, renew);
                delete server.objects["secrets/mine"];
                await onNode(skewMs, renew);
                assert.deepEqual([stored("ca")["ca.crt"], stored("server")["tls.crt"]], [own.certificate, supplied]);
            });
        });
    }

    /** As an earlier release does, which goes by its node's clock. */
    async function issueAheadBy(skewMs: number) {
        await renew();
        put("server");
        server.now = new Date(Date.now() + skewMs);
        await onNode(skewMs, renew);
        [server.now, events] = [new Date(), []];
    }

    it("are issued again, once, if they are not yet valid", async () => {
        await issueAheadBy(6 * minute);
        await renew();
        await renew();
        assertJustIssued(stored("server")["tls.crt"]);
        assert.match(events.join("\n"), /^Issued server, .* because it was not yet valid\.$/);
    });

    it("are left alone if the backdating covers the difference", async () => {
        await issueAheadBy(4 * minute);
        await renew();
        assert.deepEqual(events, []);
    });

    it("are refused from the user while they are not yet valid, unless that is by a moment", async () => {
        const [{ authority }, other] = [await renew(), await createAuthority()];
        const due = () => dueChange(context, spec, authority);
        spec.certificates.server.source = source;
        put("mine", await onNode(backdatingMs + 1000, () => suppliedBy(other, source.hosts)));
        assert.equal(await due(), "trust-external");
        put("mine", await onNode(day, () => suppliedBy(other, source.hosts)));
        await assert.rejects(due(), /Secret mine, but its tls\.crt is not valid before 2\d+-/);

        const early = await onNode(day, () => createAuthority());
        put("own-ca", { "tls.crt": early.certificate, "tls.key": early.key });
        spec.certificates.suppliedAuthoritySecretName = "own-ca";
        await assert.rejects(due(), /"own-ca", but its tls\.crt is not valid before/);
    });

    it("go by the node's clock only if the API server's answers have no date", async () => {
        server.now = undefined;
        await renew();
        server.now = new Date();
        assertJustIssued(stored("server")["tls.crt"]);
    });
});
