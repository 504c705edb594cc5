// mysql_tzinfo_to_sql writes five statements for each of 1,800 names, which would add seconds to a member's first start.
import { fingerprint } from "../../core/fingerprint";

/** Larger statements are no faster, and leave the sidecar with megabytes that it never gives back. */
const batchBytes = 16 * 1024;
const idVariable = "@time_zone_id";

/** An INSERT up to its VALUES, and the rest. */
type Insert = [head: string, rows: string];

/** Each name's statements. It fails unless the program came to its end. */
async function* zonesIn(content: AsyncIterable<Buffer>): AsyncGenerator<Insert[]> {
    let pending = "";
    let zone: Insert[] = [];
    for await (const chunk of content) {
        const statements = (pending + chunk.toString()).split(";\n");
        pending = statements.pop() ?? "";
        for (const statement of statements) {
            const [head = "", rows = ""] = statement.split(" VALUES");
            const begins = head.startsWith("INSERT INTO time_zone (");
            if ((begins || statement === "COMMIT") && zone.length > 0) yield zone;
            if (statement === "COMMIT") return;
            if (begins) zone = [[head.replace("(", "(Time_zone_id, "), rows.replace("(", `(${idVariable}, `)]];
            else if (head.startsWith("INSERT")) zone.push([head, rows]);
        }
    }
    throw new Error("the image's mysql_tzinfo_to_sql wrote no time zones");
}

/** The same names and rules in far fewer statements, for empty tables. Names with the same rules, as most are, share them. */
export async function* batchedInserts(content: AsyncIterable<Buffer>): AsyncGenerator<string> {
    const ids = new Map<string, number>();
    const batches = new Map<string, string>();
    for await (const zone of zonesIn(content)) {
        const names = zone.filter(([head]) => head.includes("time_zone_name"));
        const rules = fingerprint(zone.filter((insert) => !names.includes(insert)).join());
        const inserts = ids.has(rules) ? names : zone;
        const id = ids.get(rules) ?? ids.size + 1;
        ids.set(rules, id);
        for (const [head, rows] of inserts) {
            const earlier = batches.get(head);
            const batch = `${earlier ? `${earlier},` : `${head} VALUES`}${rows.replaceAll(idVariable, String(id))}`;
            batches.set(head, batch);
            if (batch.length < batchBytes) continue;
            batches.delete(head);
            yield batch;
        }
    }
    yield* batches.values();
}
