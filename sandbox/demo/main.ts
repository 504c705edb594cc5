// `npm start`: deploys the dev stack, uses it with real clients, and says how to go on.
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { Kubectl } from "../clients/kubectl";
import type { Image } from "../images/names";
import { repository } from "../paths";
import { runSteps, type Step } from "../support/progress";
import { run } from "../support/run";
import { messageOf } from "../support/wait";
import { contextTarget, sandboxTarget, type Target } from "./target";
import { type DevOutputs, useMysql, useVault, useVitess } from "./tour";

function chosenContext(): string | undefined {
    try {
        return parseArgs({ options: { context: { type: "string" } } }).values.context;
    } catch (error) {
        throw new Error(`${messageOf(error)}\nUsage: npm start, or npm start -- --context NAME`, { cause: error });
    }
}

async function deploy({ env, pulumiFlags }: Target): Promise<DevOutputs> {
    const options = { cwd: repository, env: { ...process.env, ...env }, stdio: "inherit" } as const;
    const { status } = spawnSync(
        "pulumi",
        ["up", "--yes", "--skip-preview", "--suppress-outputs", ...pulumiFlags],
        options,
    );
    if (status !== 0) throw new Error("pulumi up failed, for the reason above.");
    return JSON.parse(
        await run(["env", "pulumi", "stack", "output", "--json", "--stack", "dev"], { cwd: repository, env }),
    ) as DevOutputs;
}

function farewell({ setUp, stop, kubectlFlags }: Target, { namespace, lockserver, vault, mysql }: DevOutputs): string {
    const kubectl = ["kubectl", ...kubectlFlags, "-n", namespace].join(" ");
    return `
From pods in the cluster, connect to:
  Vitess lockserver  ${lockserver.address}
  Vault's etcd       ${vault.endpoint}  (Secret ${vault.clientSecretName})
  MySQL primary      ${mysql.host}  (Secret ${mysql.users.app.secretName})
  MySQL replicas     ${mysql.readHost}

To look around:
  ${setUp}
  ${kubectl} get pods -o wide -L quorate/role
  ${kubectl} exec -it shop-mysql-0 -- mysql -u quorate_agent
  pulumi stack output --stack dev

To stop:
  ${stop}`;
}

async function main(): Promise<void> {
    const context = chosenContext();
    const target = context === undefined ? sandboxTarget() : await contextTarget(context);
    let outputs!: DevOutputs;
    const client = (name: string, image: Image, use: (kubectl: Kubectl) => Promise<string>): Step[] => [
        ...target.imageSteps(image),
        {
            title: `using ${name}`,
            async run() {
                await target.loadImage(image);
                console.log(`  ok  ${await use(new Kubectl(outputs.namespace, target.env, target.kubectlFlags))}`);
            },
        },
    ];
    await runSteps(
        [
            ...target.steps,
            { title: "deploying the dev stack", run: async () => (outputs = await deploy(target)) },
            ...client("mysql", "mysql84", (kubectl) => useMysql(kubectl, outputs.mysql)),
            ...client("Vault", "vault", (kubectl) => useVault(kubectl, outputs.vault)),
            // Last, since Vitess takes minutes to compile.
            ...client("vtctldclient", "vitess", (kubectl) => useVitess(kubectl, outputs.lockserver)),
        ],
        console.error,
    );
    console.log(farewell(target, outputs));
}

main().catch((error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
});
