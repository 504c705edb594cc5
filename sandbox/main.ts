import { sandboxEnvironment, shellExports, withoutNpmFolders } from "./environment";
import { down, up } from "./lifecycle";
import { runningNode } from "./node/process";
import { report } from "./support/progress";
import { messageOf } from "./support/wait";

const USE_IT = 'eval "$(npm run -s sandbox -- env)"';

const USAGE = `Usage: npm run sandbox -- COMMAND

  up     install what is missing and start the cluster
  down   stop the cluster and delete its data and Pulumi's state
  env    print the exports for kubectl and pulumi: ${USE_IT}`;

function printEnvironment(): void {
    const { npm_lifecycle_event: script, npm_config_loglevel: logLevel } = process.env;
    if (script === "sandbox" && logLevel !== "silent" && !process.stdout.isTTY) {
        report(`without -s, npm mixes its own lines into this output. Use: ${USE_IT}`);
    }
    // The exports are printed all the same, so that the commands that follow cannot reach some other cluster.
    if (runningNode() === undefined) {
        report("not running. Start it with: npm run sandbox -- up");
    }
    const environment = sandboxEnvironment();
    process.stdout.write(shellExports({ ...environment, PATH: withoutNpmFolders(environment.PATH ?? "") }));
}

async function main(args: readonly string[]): Promise<void> {
    switch (args.join(" ")) {
        case "up":
            await up();
            report(`ready. To use kubectl and pulumi on it: ${USE_IT}`);
            break;
        case "down":
            await down();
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
