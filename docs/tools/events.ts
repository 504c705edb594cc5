// Writes docs/events.md from the agent's table of Event reasons.
import { eventTopics } from "../../agent/contract/events";
import { writePage } from "./page";

const sections = Object.entries(eventTopics).flatMap(([topic, reasons]) => [
    `## ${topic}`,
    [
        "| Reason | Type | Meaning |",
        "| --- | --- | --- |",
        ...Object.entries(reasons).map(([reason, { type, meaning }]) => `| \`${reason}\` | ${type} | ${meaning} |`),
    ].join("\n"),
]);

void writePage(
    "events.md",
    [
        "# Events",
        "The agent records what it does as Events of the [StatefulSet](getting-started.md#object-names), and in its log.",
        "```sh\nkubectl events --for statefulset/<statefulset>    # --types=Warning for trouble alone\n```",
        "`npm run docs` generates this page from `agent/contract/events.ts`. Edit that, and not this file.",
        ...sections,
    ].join("\n\n"),
);
