// The commands, their flags and their help.
import { Command, InvalidArgumentError, Option } from "commander";
import { quote } from "shlex";
import { TerminalError } from "../agent/core/errors";
import { version } from "../package.json";
import { type Cluster, type Connection, findCluster } from "./cluster";
import { backup } from "./commands/backup";
import { listBackups, listStore, storeFlags, storeUsage } from "./commands/backups";
import { list } from "./commands/list";
import { logs } from "./commands/logs";
import { replace } from "./commands/replace";
import { report } from "./commands/report";
import { restart } from "./commands/restart";
import { shell } from "./commands/shell";
import { showStatus } from "./commands/status";
import { switchover } from "./commands/switchover";
import { Client, endpointOf } from "./kubernetes/client";
import { loadKubeconfig } from "./kubernetes/kubeconfig";

interface GlobalFlags {
    namespace?: string;
    context?: string;
    kubeconfig?: string;
    requestTimeout: number;
}

const unitSeconds: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };
/** Node's timers hold 24 days. */
const mostSeconds = 20 * 86_400;

function seconds(given: string): number {
    const [, count, unit = ""] = /^(\d+)([smhd]?)$/.exec(given) ?? [];
    const total = Number(count) * (unitSeconds[unit] ?? NaN);
    if (total > 0 && total <= mostSeconds) return total;
    throw new InvalidArgumentError("Give a time from 1s to 20d, such as 30s, 10m or 2h.");
}

function count(given: string): number {
    if (/^\d{1,9}$/.test(given)) return Number(given);
    throw new InvalidArgumentError("Give a whole number of lines.");
}

function connect(program: string, { namespace: given, context, kubeconfig, requestTimeout }: GlobalFlags): Connection {
    const config = loadKubeconfig({ context, kubeconfig });
    // kubectl takes `-n=db` too.
    const namespace = given?.replace(/^=/, "") || config.contexts[0]?.namespace || "default";
    if (!/^[a-z0-9-]{1,63}$/.test(namespace))
        throw new TerminalError(`--namespace is "${namespace}". Give a name of lower-case letters, digits and dashes.`);
    const flags = Object.entries({ context, kubeconfig }).flatMap(([flag, value]) =>
        value ? [`--${flag}`, quote(value)] : [],
    );
    const timeoutMs = requestTimeout * 1000;
    return { client: new Client(namespace, endpointOf(config, timeoutMs)), timeoutMs, program, flags };
}

/** `name` is how the user called the program. */
export function programOf(name: string): Command {
    const program = new Command(name)
        .description("Shows and steers the etcd and MySQL clusters that Quorate runs. It needs only the API server.")
        .version(version)
        .option("-n, --namespace <namespace>", "the cluster's namespace (default: the context's)")
        .option("--context <name>", "the kubeconfig's context (default: the current one)")
        .option("--kubeconfig <file>", "the kubeconfig (default: $KUBECONFIG, or ~/.kube/config)")
        .option("--request-timeout <time>", "how long to wait for the API server, or for a member", seconds, 4)
        .configureHelp({ showGlobalOptions: true })
        .showHelpAfterError("Add --help for the usage.");
    const connection = (): Connection => connect(name, program.opts<GlobalFlags>());
    const examples: string[] = [];
    function command(usage: string, summary: string, example: string): Command {
        examples.push(`  ${name} ${example}`);
        return program.command(usage).description(summary).addHelpText("after", `\nExample:\n  ${name} ${example}`);
    }
    /** An action for a command whose first argument is NAME. A number that it gives is the exit code. */
    const onCluster =
        <Args extends unknown[]>(run: (cluster: Cluster, ...args: Args) => Promise<number | void>) =>
        async (given: string, ...args: Args): Promise<void> =>
            void (process.exitCode = (await run(await findCluster(connection(), given), ...args)) ?? 0);
    const timeout = ["--timeout <time>", "how long to wait for the member to be back"] as const;

    command("list", "list the clusters, with their health and last backup", "list -A")
        .option("-A, --all-namespaces", "in every namespace")
        .action(({ allNamespaces }: { allNamespaces?: boolean }) => list(connection(), allNamespaces === true));
    command("status <NAME>", "show health, members, backups, and each problem with its fix", "status shop -n db")
        .option("--json", "print JSON, with --watch a line for each change")
        .option("-w, --watch", "go on until interrupted")
        .addHelpText(
            "after",
            "\nExit codes: 0 healthy, 2 degraded, 3 down, 4 hibernating, and 1 if the command failed.",
        )
        .action(onCluster(showStatus));
    command(
        "switchover <NAME>",
        "move the primary or the leader, and wait until clients follow",
        "switchover shop --to 1",
    )
        .option("--to <MEMBER>", "the new one (default: any that is fit)")
        .action(onCluster(switchover));
    command("backup <NAME>", "take a backup, and print its id", "backup shop").action(onCluster(backup));

    const backups = command("backups [NAME]", "list a cluster's backups, or with no NAME a store's", "backups shop");
    const storeOptions = Object.entries(storeFlags).map(([flag, value]) =>
        new Option(`--${flag} <${value}>`).hideHelp(),
    );
    for (const option of storeOptions) backups.addOption(option);
    backups.addHelpText("after", `\n${storeUsage()}`).action(async (given: string | undefined) => {
        const set = storeOptions.filter((option) => backups.getOptionValue(option.attributeName()) !== undefined);
        if (given === undefined)
            return listStore(
                Object.fromEntries(
                    set.map((option) => [option.name(), backups.getOptionValue(option.attributeName()) as string]),
                ),
            );
        if (set[0])
            throw new TerminalError(`NAME is "${given}", and ${set[0].long} names a store. Give one of the two.`);
        return onCluster(listBackups)(given);
    });

    command(
        "shell <NAME> [ARGS...]",
        "run mysql or etcdctl, logged in; its ARGS go after --",
        `shell shop --user app -- -e "SHOW TABLES"`,
    )
        .option("-u, --user <user>", "a user that the program declares (default: root)")
        .option("--member <MEMBER>", "the member to run it on (default: the primary or the leader)")
        .action(onCluster(shell));
    command(
        "restart <NAME> <MEMBER>",
        "restart a member, unless that would cost the quorum",
        "restart shop shop-mysql-2",
    )
        .option(...timeout, seconds, 600)
        .action(onCluster(restart));
    command("replace <NAME> <MEMBER>", "delete a member's volume, so that it copies the data afresh", "replace shop 2")
        .option("-y, --yes", "do not ask before deleting the volume")
        .option("--node-is-off", "confirm that a node which does not answer is powered off")
        .option(...timeout, seconds, 6 * 3600)
        .action(onCluster(replace));
    command(
        "logs <NAME> [MEMBER]",
        "print the members' logs together, in the order of time",
        "logs shop -f --since 10m",
    )
        .addOption(new Option("-f, --follow", "go on, also across restarts").conflicts("previous"))
        .option("-p, --previous", "from before each container's last restart")
        .option("-c, --container <name>", "of that container alone, such as agent")
        .option("--jobs", "of updates, backups, the log shipper and the proxies, in place of the members'")
        .option("--tail <lines>", "so many of each container (default: 100, or all with --since)", count)
        .option("--since <time>", "of the last 30s, 10m or 2h", seconds)
        .action(onCluster(logs));
    command("report <NAME>", "write an archive for a bug report, with no secret in it", "report shop -o shop.tar.gz")
        .option("-o, --output <file>", "the archive (default: a new name in this folder)")
        .action(onCluster(report));

    const words = "NAME is the component's name. MEMBER is a pod's name, or its last number.";
    return program.addHelpText("after", `\n${words}\n\nExamples:\n${examples.join("\n")}`);
}

/** The first release took a store's flags before the word `backups` too. */
export function withCommandFirst(args: string[]): string[] {
    if (!((/^--([^=]+)/.exec(args[0] ?? "")?.[1] ?? "") in storeFlags)) return args;
    const at = args.findIndex((word, index) => word === "backups" && !/^--[^=]+$/.test(args[index - 1] ?? ""));
    return at < 0 ? args : ["backups", ...args.toSpliced(at, 1)];
}
