import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { mysqlAccounts, mysqlContract, mysqlPaths, mysqlPort, type MysqlSpec } from "../../agent/contract/mysql";
import { TerminalError } from "../../agent/core/errors";
import { valuesOf } from "../../agent/core/exposition";
import { contentOf } from "../../agent/core/kubernetes/secrets";
import { describeRanges } from "../../agent/engines/mysql/backup/ranges";
import { optionFile } from "../../agent/engines/mysql/config";
import { readPasswords } from "../../agent/engines/mysql/passwords";
import { provideFile } from "../kubernetes/exec";
import type { Engine, Shell, ShellRequest } from "./engine";

/** The image's home is the member's volume, which must not collect statements. Its locale would drop what is not ASCII. */
const program = ["env", "MYSQL_HISTFILE=/dev/null", "LANG=C.UTF-8", "mysql"];
const characterSet = "--default-character-set=utf8mb4";

async function accountOf({ client, spec, user = "root" }: ShellRequest<MysqlSpec>): Promise<Record<string, string>> {
    const read = async (name: string): Promise<Record<string, string>> => contentOf(await client.get("secrets", name));
    const account = (password?: string, database?: string): Record<string, string> => {
        if (password === undefined)
            throw new TerminalError(`No Secret has the password of ${user} yet. Run pulumi up.`);
        return { user, password, ...(database && { database }) };
    };
    const declared = new Map(Object.entries(spec.users)).get(user);
    if (declared) return account((await read(declared.secretName)).password, declared.databases[0]);
    const supplied = spec.suppliedSecretName ? await read(spec.suppliedSecretName) : {};
    if (user === "root") return account(supplied.ROOT_PASSWORD ?? (await readPasswords({ api: client }, spec)).root);
    if (user === supplied.USER) return account(supplied.PASSWORD, supplied.DATABASE);
    const known = ["root", ...Object.keys(spec.users), supplied.USER, mysqlAccounts.agent].filter(Boolean);
    throw new TerminalError(
        `--user is "${user}". Give one of: ${known.join(", ")}. For an account that the program does not declare, end with: -- -u NAME -p`,
    );
}

async function logIn(request: ShellRequest<MysqlSpec>): Promise<Shell> {
    if (request.user === mysqlAccounts.agent) return { command: [...program, "-u", mysqlAccounts.agent, characterSet] };
    const options = optionFile({ host: "127.0.0.1", port: mysqlPort, ...(await accountOf(request)) }, "mysql");
    // The socket's folder is in memory.
    const file = `${posix.dirname(mysqlPaths.socket)}/shell-${randomUUID()}.cnf`;
    const server = { pod: request.pod.metadata?.name ?? "", container: mysqlContract.name };
    const logOut = await provideFile(request.client, server, file, options);
    return { command: [...program, `--defaults-extra-file=${file}`, characterSet], logOut };
}

export const mysql: Engine<MysqlSpec> = {
    ...mysqlContract,
    roles: { leader: "primary", follower: "replica" },
    componentName: ({ metadata }) => metadata?.name?.replace(/-mysql$/, "") ?? "",
    read({ maxLagSeconds }, { metrics, state }) {
        const [seconds] = valuesOf(metrics, "quorate_replication_lag_seconds");
        const [[replicating], [sourceLag = 0]] = [
            valuesOf(metrics, "quorate_source_replicating"),
            valuesOf(metrics, "quorate_source_lag_seconds"),
        ];
        const failsToFollow = replicating === 0 || sourceLag > maxLagSeconds;
        return {
            version: /^mysql_version_info\{version="([\d.]+)/m.exec(metrics)?.[1],
            lag: seconds === undefined ? undefined : { seconds },
            lagging: (seconds ?? 0) > maxLagSeconds,
            problem: failsToFollow
                ? {
                      text: `does not keep up with its source (${state})`,
                      fix: "Check the source, and see docs/migrating-mysql.md.",
                  }
                : undefined,
        };
    },
    proxiesOf: ({ proxy }) => proxy?.pods,
    writeService: {
        name: ({ service, proxy }) => (proxy ? undefined : service.host.split(".")[0]),
        selects: ({ metadata }) => metadata?.labels?.role === "master",
    },
    logIn,
    describeLogs: describeRanges,
};
