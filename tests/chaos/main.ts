// `npm run chaos`: random faults under load on the sandbox. The last line is a JSON summary.
import { up } from "../../sandbox";
import { messageOf } from "../../sandbox/support/wait";
import { type Plan, readPlan, usage } from "./plan";
import { runChaos } from "./run";

async function main() {
    let plan: Plan;
    try {
        plan = readPlan(process.argv.slice(2));
    } catch (error) {
        console.error(`${messageOf(error)}\n${usage}`);
        process.exit(2);
    }
    await up();
    const summary = await runChaos(plan);
    process.stdout.write(`${JSON.stringify(summary)}\n`, () => process.exit(summary.problems.length > 0 ? 1 : 0));
}

main().catch((error) => {
    console.error(messageOf(error));
    process.exit(1);
});
