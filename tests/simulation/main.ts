// `npm run simulate -- SEEDS`: a long run, which goes on after a failure. Each line of its output is JSON.
import { etcd, etcdTakeOver, mysql, seedsPerDirected } from "./engines";
import { historyOf, lastingHistoryOf } from "./history";
import { seedsIn } from "./seeds";
import { simulate } from "./simulate";

async function main() {
    const seeds = seedsIn(process.argv[2] ?? "", "The argument");
    const tally = { histories: 0, failures: 0 };
    for (const seed of seeds) {
        for (const { name, engine, random = historyOf, situations } of [etcd, etcdTakeOver, mysql]) {
            for (const [situation, histories] of Object.entries({ random, ...situations })) {
                const variesMuch = histories === random || histories === lastingHistoryOf;
                if (!variesMuch && seed % seedsPerDirected !== 0) continue;
                const { failure } = await simulate(engine, histories(seed));
                tally.histories++;
                if (!failure) continue;
                tally.failures++;
                console.log(JSON.stringify({ engine: name, situation, seed, failure: failure.message }));
            }
        }
        if (seed % 200 === 0 || seed === seeds.at(-1)) console.log(JSON.stringify({ through: seed, ...tally }));
    }
    if (tally.failures > 0) process.exitCode = 1;
}

main().catch((error) => {
    console.error(error.message);
    process.exitCode = 2;
});
