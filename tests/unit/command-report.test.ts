import assert from "node:assert/strict";
import { Redactor } from "../../cli/redact";

describe("a report", () => {
    it("has none of the secrets that a user put in the objects, even where a log repeats them", () => {
        const redactor = new Redactor(["mysql"]);
        const spec = JSON.stringify({
            settings: {
                authentication_ldap_simple_bind_root_pwd: "hunter-1",
                max_connections: "500",
                pin_password: "12345678",
            },
        });
        const pod = {
            metadata: {
                annotations: { "quorate/description": spec, "quorate/state": "primary", note: "hunter-2" },
                managedFields: ["hunter-3"],
            },
            spec: {
                containers: [
                    {
                        name: "mysql",
                        env: [
                            { name: "API_TOKEN", value: "hunter-4" },
                            { name: "QUORATE_POD", value: "m-0" },
                        ],
                    },
                    { name: "own", image: "own:1", args: ["--password=hunter-5"] },
                ],
                volumes: [{ csi: { volumeAttributes: { key: "hunter-6" } } }],
            },
            status: {
                containerStatuses: [{ name: "own", lastState: { terminated: { message: "hunter-7", exitCode: 9 } } }],
            },
        };
        const text =
            redactor.json(redactor.object([pod])) + redactor.text("unknown variable 'x=hunter-1', and hunter-4");
        assert.doesNotMatch(text, /hunter|12345678/);
        for (const kept of ['"500"', "primary", "m-0", "own:1", '"exitCode": 9', "unknown variable"])
            assert.ok(text.includes(kept), kept);
    });

    for (const line of [
        "failed on query CREATE USER a IDENTIFIED BY 'it''s hunter' ACCOUNT LOCK",
        "ALTER USER a IDENTIFIED WITH 'caching_sha2_password' AS 0x24hunter",
        'CHANGE REPLICATION SOURCE TO source_password = "hunter"',
        "SET PASSWORD FOR a@b = 'hunter'",
        "through http://me:hunter@proxy:3128",
        "-----BEGIN EC PRIVATE KEY-----\nhunter\n-----END EC PRIVATE KEY-----",
        "2030-01-01T00:00:00.0Z slow: SELECT 'hunter';",
    ]) {
        it(`hides the secret in: ${line.split("\n")[0]}`, () => {
            const text = new Redactor([]).text(`before\n${line}\nAccess denied (using password: YES)\n`);
            assert.match(text, /^before\n(?![^]*hunter)[^]*using password: YES\)\n$/);
        });
    }
});
