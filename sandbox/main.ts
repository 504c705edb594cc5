import { parseArgs } from "node:util";
import { sandboxEnvironment, shellExports, withoutNpmFolders } from "./environment";
import { down, up } from "./lifecycle";
import { removeNamedSandboxes } from "./named";
import { type IpFamily, NETWORKS } from "./node/addresses";
import { runningSandbox } from "./node/process";
import { report } from "./support/progress";
import { messageOf } from "./support/wait";

const USE_IT = 'eval "$(npm run -s sandbox -- env)"';

const USAGE = `Usage: npm run sandbox -- COMMAND

  up     install what is missing and start the cluster
         --ip-family ipv4|ipv6|dual   the addresses of pods and Services (default: ipv4)
  down   stop the cluster and delete its data and Pulumi's state
  env    print the exports for kubectl and pulumi: ${USE_IT}`;

function printEnvironment(): void {
    const { npm_lifecycle_event: script, npm_config_loglevel: logLevel } = process.env;
    if (script === "sandbox" && logLevel !== "silent" && !process.stdout.isTTY) {
        report(`without -s, npm mixes its own lines into this output. Use: ${USE_IT}`);
    }
    // The exports are printed all the same, so that the commands that follow cannot reach some other cluster.
    if (runningSandbox() === undefined) {
        report("not running. Start it with: npm run sandbox -- up");
    }
    const environment = sandboxEnvironment();
    process.stdout.write(shellExports({ ...environment, PATH: withoutNpmFolders(environment.PATH ?? "") }));
}

function ipFamilyIn(args: string[]): IpFamily | undefined {
    let family: string | undefined;
    try {
        family = parseArgs({ args, options: { "ip-family": { type: "string" } } }).values["ip-family"];
    } catch (error) {
        throw new Error(`${messageOf(error)}\n${USAGE}`, { cause: error });
    }
    if (family === undefined || Object.hasOwn(NETWORKS, family)) return family as IpFamily | undefined;
    throw new Error(`--ip-family is "${family}". Use one of: ${Object.keys(NETWORKS).join(", ")}.`);
}

async function main(args: string[]): Promise<void> {
    switch (args[0] === "up" ? "up" : args.join(" ")) {
        case "up":
            await up({ ipFamily: ipFamilyIn(args.slice(1)) });
            report(`ready. To use kubectl and pulumi on it: ${USE_IT}`);
            break;
        case "down":
            await down();
            if (!process.env.QUORATE_SANDBOX) await removeNamedSandboxes();
            break;
        case "env":
            printEnvironment();
            break;
        default:
            console.error(USAGE);
            process.exitCode = 2;
    }
}

main(process.argv.slice(2)).catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
});
