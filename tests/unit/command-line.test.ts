// The built command, against an API server on the loopback that has no clusters.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import { stringify } from "yaml";
import { bin } from "../../package.json";
import { privateCa } from "./support/private-ca";
import { scratchFolder } from "./support/scratch";

describe("the quorate command", () => {
    const folder = scratchFolder();
    let [server, root]: [Server?, string?] = [];
    let requests: string[];
    let status: number | "silent";

    before(async () => {
        const ca = await privateCa("127.0.0.1");
        root = ca.root;
        server = createServer(ca.server, ({ url, headers }, response) => {
            requests.push(`${url.split("?")[0]} ${headers.authorization}`);
            if (status !== "silent")
                response.writeHead(status).end('{ "items": [], "message": "cannot list statefulsets" }');
        });
        await once(server.listen(0, "127.0.0.1"), "listening");
    });
    beforeEach(() => ([requests, status] = [[], 200]));
    after(() => server.close().closeAllConnections());

    function kubeconfig(
        file: string,
        { user = { token: "one" } as object, namespace = "db", context = "main", path = "" } = {},
    ) {
        writeFileSync(join(folder(), "ca.crt"), root);
        const cluster = {
            server: `https://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
            "certificate-authority": "ca.crt",
        };
        const config = {
            "current-context": context,
            clusters: [{ name: "c", cluster }],
            users: [{ name: "u", user }],
            contexts: [{ name: context, context: { cluster: "c", user: "u", namespace } }],
        };
        writeFileSync(join(folder(), file), stringify(config));
        return join(folder(), file);
    }

    const quorate = (args: string[], ...files: string[]) =>
        new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
            execFile(
                process.execPath,
                [join(__dirname, "../..", bin.quorate), ...args],
                { env: { HOME: folder(), KUBECONFIG: files.join(delimiter) } },
                (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
            ),
        );
    const listing = (namespace: string, token = "one") =>
        `/apis/apps/v1/namespaces/${namespace}/statefulsets Bearer ${token}`;

    it("has an example of every command in its help", async () => {
        const { stdout } = await quorate(["--help"]);
        for (const command of "list status switchover backup backups shell restart replace logs report".split(" "))
            assert.match(stdout.split("Examples:")[1], new RegExp(`^  quorate ${command} `, "m"));
    });

    it("merges kubeconfigs as kubectl does, and takes its flags in any place", async () => {
        const files = [
            join(folder(), "absent"),
            kubeconfig("a"),
            kubeconfig("b", { user: { token: "two" }, context: "other", namespace: "web" }),
        ];
        for (const args of [
            ["list"],
            ["list", "--context", "other"],
            ["-n", "x", "list"],
            ["list", "-n=y"],
            ["list", "--kubeconfig", files[2]],
            ["list", "-A"],
        ])
            assert.equal((await quorate(args, ...files)).code, 0);
        assert.deepEqual(requests, [
            ...["db", "web", "x", "y"].map((each) => listing(each)),
            listing("web", "two"),
            "/apis/apps/v1/statefulsets Bearer one",
        ]);
    });

    it("logs in by a token's file or a credential plugin, and keeps a server's path", async () => {
        writeFileSync(join(folder(), "token"), "from-file\n");
        const exec = {
            command: process.execPath,
            args: ["-p", 'JSON.stringify({ status: { token: "from-plugin" } })'],
        };
        await quorate(["list"], kubeconfig("a", { user: { tokenFile: "token" } }));
        await quorate(["list"], kubeconfig("a", { user: { exec }, path: "/k8s/c-1" }));
        assert.deepEqual(requests, [listing("db", "from-file"), `/k8s/c-1${listing("db", "from-plugin")}`]);
    });

    it("names what is wrong before it asks any server, and quotes no kubeconfig", async () => {
        const [good, broken] = [kubeconfig("a"), join(folder(), "broken")];
        writeFileSync(broken, "users:\n- user:\n    token: hunter: [\n");
        const mistakes: [string[], string, RegExp][] = [
            [["list"], "", /^There is no kubeconfig at .*\.kube.config/],
            [["list"], broken, /^Cannot read the kubeconfig .*broken: line 3 is not YAML in UTF-8\.\n$/],
            [["list", "--context", "mian"], good, /no context "mian"\. Give --context one of: main/],
            [["list", "-n", "a/b"], good, /^--namespace is "a\/b"/],
            [["logs", "shop", "--since", "soon"], good, /--since.*'soon'.*Give a time/],
            [["stauts", "shop"], good, /Did you mean status/],
            [["backups", "shop", "--bucket", "b"], good, /NAME is "shop", and --bucket names a store/],
        ];
        for (const [args, file, words] of mistakes) {
            const { code, stderr } = await quorate(args, file);
            assert.match(stderr, words);
            assert.equal(code, 1);
        }
        assert.deepEqual(requests, []);
    });

    it("gives no verdict when the API server refuses it or is silent", async () => {
        const answers = [
            [401, /Log in again/],
            [403, /right is missing: cannot list statefulsets/],
            ["silent", /no answer in 1 s/],
        ] as const;
        for (const [answer, words] of answers) {
            status = answer;
            const { code, stdout, stderr } = await quorate(["status", "shop", "--request-timeout=1s"], kubeconfig("a"));
            assert.match(stderr, words);
            assert.deepEqual([code, stdout], [1, ""]);
        }
    });

    it("still takes a store's flags before the word backups", async () => {
        assert.match((await quorate(["--directory", folder(), "backups"])).stdout, /holds no backups/);
    });
});
