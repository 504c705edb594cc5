import { IMAGES } from "../images/names";
import type { Kubectl } from "./kubectl";
import { idle, removePod, startPod } from "./pod";

export interface Login {
    host?: string;
    username?: string;
    password?: string;
    /** Further options of the `mysql` program. */
    options?: string[];
}

const bindingPath = "/binding";

/** The stock `mysql` client in a pod, as an application that has a user's Secret and nothing else. */
export class MysqlClient {
    private constructor(
        private readonly kubectl: Kubectl,
        private readonly name: string,
        private readonly binding: Record<string, string>,
    ) {}

    static async start(kubectl: Kubectl, name: string, secretName: string): Promise<MysqlClient> {
        await startPod(kubectl, {
            name,
            image: IMAGES.mysql84,
            command: idle,
            mounts: { [bindingPath]: { secret: { secretName } } },
        });
        return new MysqlClient(kubectl, name, await kubectl.secret(secretName));
    }

    /** Rows as lines, with tabs between columns. The server's certificate is checked against the Secret's CA. */
    async query(sql: string, login: Login = {}): Promise<string> {
        const {
            host,
            port,
            username,
            password = "",
            database,
        } = { ...this.binding, ...login } as Record<string, string | undefined>;
        // In a file, to keep it out of argument lists.
        const options = `[client]\npassword="${password.replace(/[\\"]/g, "\\$&")}"\n`;
        await this.kubectl.exec(this.name, ["tee", "/tmp/login.cnf"], options);
        const command = [
            ...["mysql", "--defaults-file=/tmp/login.cnf", `--host=${host}`, `--port=${port}`, `--user=${username}`],
            ...["--default-character-set=utf8mb4", "--connect-timeout=5", "--batch", "--raw", "--skip-column-names"],
            ...(login.options ?? ["--ssl-mode=VERIFY_IDENTITY", `--ssl-ca=${bindingPath}/ca.crt`]),
            ...(database && !login.username ? [`--database=${database}`] : []),
        ];
        return (await this.kubectl.exec(this.name, command, sql)).trim();
    }

    stop(): Promise<void> {
        return removePod(this.kubectl, this.name);
    }
}
