// Keeps bench/results.json, and the table and chart that the manual makes of it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { repository } from "../sandbox/paths";
import { chartOf } from "./chart";
import { type Figure, isMet, ratioOf, tableOf } from "./figures";

type Results = Record<string, { machine: string; figures: Figure[] } | undefined>;

const resultsFile = join(__dirname, "results.json");
const page = join(repository, "docs", "performance.md");

/** Replaces one measure's figures. `order` names all the measures. */
export function publish(name: string, figures: Figure[], order: string[]): void {
    const earlier = existsSync(resultsFile) ? (JSON.parse(readFileSync(resultsFile, "utf8")) as Results) : {};
    const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
    const judged = figures.map((figure) => ({ ...figure, ratio: ratioOf(figure), met: isMet(figure) }));
    const results: Results = Object.fromEntries(
        order.map((key) => [key, key === name ? { machine, figures: judged } : earlier[key]]),
    );
    const rounded = (_key: string, value: unknown): unknown =>
        typeof value === "number" ? Number(value.toPrecision(4)) : value;
    writeFileSync(resultsFile, `${JSON.stringify(results, rounded, 2)}\n`);

    const all = Object.values(results).flatMap((result) => result?.figures ?? []);
    writeFileSync(
        page,
        readFileSync(page, "utf8").replace(/^\| Measure .*(\n\|.*)+/m, () => tableOf(all)),
    );
    writeFileSync(page.replace(/md$/, "svg"), chartOf(all));
}
