import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { inspect } from "node:util";
import type { DataComponent } from "./clusters";
import { type Run, runProgram } from "./program";

export interface Sample {
    args: any;
    run: Run;
}

/** Says which arguments a check failed for. */
export function forArgs(args: unknown, check: () => void): void {
    try {
        check();
    } catch (error) {
        (error as Error).message += `\nwith ${inspect(args, { depth: null })}`;
        throw error;
    }
}

function assertNamesPaths(error: Error, args: object): void {
    assert.ok(pulumi.RunError.isInstance(error), error.stack);
    const [, ...lines] = error.message.split("\n  - ");
    assert.ok(lines.length > 0, error.message);
    // A contradiction may be put down to an argument that was left out.
    const roots = ["args", "tls", "advertisePeerURLs", ...Object.keys(args)];
    for (const line of lines) {
        const [, root = ""] = /^(?:A key of )?(\w+)(?:\.[\w-]+|\[.*?\])* (?:is|has) /.exec(line) ?? [];
        assert.ok(roots.includes(root), line);
    }
}

/** The first of the drawn arguments that are accepted. Each refusal before that must name its paths. */
export async function firstAccepted(Component: DataComponent, draw: () => any): Promise<Sample> {
    for (let attempt = 0; attempt < 1000; attempt++) {
        const args = draw();
        try {
            return { args, run: await runProgram(() => new Component("main", args)) };
        } catch (error) {
            forArgs(args, () => assertNamesPaths(error as Error, args));
        }
    }
    return assert.fail("no arguments were accepted");
}
