import { createInterface } from "node:readline";
import { split } from "shlex";
import { messageOf, TerminalError } from "../../agent/core/errors";
import { isRunning } from "../../agent/core/kubernetes/pods";
import { type Cluster, memberOf, refuseWhileHibernating, suggest } from "../cluster";
import { exec } from "../kubernetes/exec";
import { tell } from "../output";
import { rolesOf } from "../status/members";
import { askMembers } from "../status/observe";

type Run = (args: string[], withInput: boolean) => Promise<number>;

/** The leader, else a member that serves, else any whose server runs. */
async function chooseMember(cluster: Cluster): Promise<string> {
    const { engine, pods } = cluster;
    const answers = await askMembers(cluster);
    const roles = [...rolesOf(cluster, answers)].filter(
        ([member]) => isRunning(pods.get(member), engine.name) && answers.get(member)?.silence !== "node",
    );
    const [member, role] =
        roles.find(([, { leader }]) => leader) ?? roles.find(([, { serving }]) => serving) ?? roles[0] ?? [];
    if (!member)
        throw new TerminalError(`No server of ${cluster.name} runs within reach. See: ${suggest(cluster, "status")}`);
    if (!(engine.writeService ? role?.leader : role?.serving))
        tell(`There is no ${engine.roles.leader}, so this is ${member}, which takes no writes.`);
    return member;
}

/** Resolves to undefined at the end of the input. */
function askForLine(prompt: string, history: string[]): Promise<string | undefined> {
    const reader = createInterface({ input: process.stdin, output: process.stdout, history });
    return new Promise<string | undefined>((resolve) => {
        reader.on("close", () => resolve(undefined)).question(prompt, resolve);
    }).finally(() => reader.close());
}

/** For a program with no prompt of its own: each line has the arguments of one run. A pipe ends at the first that fails. */
async function runLines(program: string, run: Run): Promise<number> {
    const runLine = async (line: string): Promise<number> => {
        const words = line.trim().startsWith("#") ? [] : split(line.trim());
        return words.length > 0 ? run(words[0] === program ? words.slice(1) : words, process.stdin.isTTY) : 0;
    };
    if (!process.stdin.isTTY) {
        for await (const line of createInterface({ input: process.stdin })) {
            const code = await runLine(line);
            if (code !== 0) return code;
        }
        return 0;
    }
    for (const history: string[] = []; ;) {
        const line = await askForLine(`${program}> `, history);
        if (line === undefined || ["exit", "quit"].includes(line.trim())) return 0;
        await runLine(line).catch((error: unknown) => tell(messageOf(error)));
    }
}

export async function shell(
    cluster: Cluster,
    args: string[],
    flags: { user?: string; member?: string },
): Promise<number> {
    const { client, engine, spec } = cluster;
    refuseWhileHibernating(cluster);
    const member =
        flags.member === undefined ? await chooseMember(cluster) : memberOf(cluster, "--member", flags.member);
    const pod = cluster.pods.get(member);
    if (!pod || !isRunning(pod, engine.name))
        throw new TerminalError(`The server of ${member} is not running. See: ${suggest(cluster, "status")}`);
    const { command, logOut } = await engine.logIn({ client, spec, pod, user: flags.user });
    const { stdin, stdout, stderr } = process;
    const run: Run = (words, withInput) =>
        exec(
            client,
            { pod: member, container: engine.name, command: [...command, ...words] },
            { stdin: withInput ? stdin : undefined, stdout, stderr, tty: withInput && stdin.isTTY && stdout.isTTY },
        );
    try {
        return await (engine.lacksPrompt && args.length === 0 ? runLines(command[0] ?? "", run) : run(args, true));
    } finally {
        await logOut?.();
    }
}
