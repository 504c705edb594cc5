import { join } from "node:path";
import { bin } from "../../../package.json";
import { S3Server } from "../../../sandbox/clients/s3";
import { run } from "../../../sandbox/support/run";
import type { Scenario } from "./scenario";

/** In a namespace of its own, so that it outlives the clusters'. */
export async function startS3(scenario: Scenario) {
    const server = await S3Server.start(await scenario.addNamespace(`${scenario.namespace}-s3`));
    scenario.atEnd(server.stop);
    return server;
}

/** What `npx quorate backups` prints. */
export function listBackups({ keys, loopback }: S3Server, ...flags: string[]) {
    const program = join(__dirname, "..", "..", "..", bin.quorate);
    return run([process.execPath, program, "backups", "--bucket=backups", `--endpoint=${loopback}`, ...flags], {
        env: { AWS_ACCESS_KEY_ID: keys.accessKeyId, AWS_SECRET_ACCESS_KEY: keys.secretAccessKey },
    });
}
