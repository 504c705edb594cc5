import { createServer } from "node:http";
import type { Supervisor } from "../cluster/engine";
import { type Description, metricsPorts } from "../description";
import { messageOf } from "../log";
import type { Neighbourhood } from "../member/neighbourhood";
import { MemberMetrics } from "./member";

export function serveMetrics(around: Neighbourhood<Description>, supervisor: Supervisor): void {
    const metrics = new MemberMetrics(around, supervisor);
    // Scrapes that overlap share one reading, so that no caller can pile queries on the server.
    let reading: Promise<string> | undefined;
    createServer((request, response) => {
        if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end();
        reading ??= metrics.text().finally(() => (reading = undefined));
        reading.then(
            (text) => response.writeHead(200, { "content-type": "text/plain; version=0.0.4" }).end(text),
            (error: unknown) => response.writeHead(503).end(messageOf(error)),
        );
    }).listen(metricsPorts[around.description.engine]);
}
