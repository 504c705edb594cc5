import { IMAGES } from "../images/names";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";
import { createPod } from "./pod";

/** One mysqld with no agent, as a chart would run it. It starts again on its data whenever it stops. */
export class PlainMysqlServer {
    private constructor(
        private readonly kubectl: Kubectl,
        readonly name: string,
    ) {}

    static async start(
        kubectl: Kubectl,
        name: string,
        options: string[],
        image: string = IMAGES.mysql84,
    ): Promise<PlainMysqlServer> {
        // With --no-defaults it would not read what SET PERSIST has stored either.
        const mysqld = "mysqld --defaults-file=/dev/null --datadir=/tmp/data --secure-file-priv=NULL";
        const usual = "--socket=/tmp/socket --mysqlx=OFF --skip-name-resolve --character-set-server=utf8mb4";
        const script = `${mysqld} --initialize-insecure; for i in $(seq 20); do ${mysqld} ${usual} "$@"; sleep 3; done`;
        await createPod(kubectl, { name, image, command: ["bash", "-c", script, "bash", ...options] });
        const server = new PlainMysqlServer(kubectl, name);
        await server.answers();
        return server;
    }

    /** As root, on the socket. */
    async on(sql: string): Promise<string> {
        const client = ["mysql", "--no-defaults", "--socket=/tmp/socket", "--user=root", "--batch", "--raw", "-N"];
        return (await this.kubectl.exec(this.name, [...client, "--default-character-set=utf8mb4"], sql)).trim();
    }

    async answers(): Promise<void> {
        await waitFor(`${this.name} to answer`, 120, async () => (await this.on("SELECT 1")) === "1");
    }

    async executed(): Promise<string> {
        return (await this.on("SELECT @@gtid_executed")).replaceAll("\n", "");
    }

    /** Makes the Service of that name lead to this server. */
    async expose(service: string): Promise<string> {
        const spec = { selector: { app: this.name }, ports: [{ port: 3306 }] };
        await this.kubectl.apply({ apiVersion: "v1", kind: "Service", metadata: { name: service }, spec });
        return `${service}.${this.kubectl.namespace}.svc`;
    }
}
