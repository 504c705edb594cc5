import assert from "node:assert/strict";
import type { DataComponent } from "./clusters";
import { runProgram } from "./program";

export function refusalOf(program: () => object): Promise<Error> {
    return runProgram(program).then(
        () => assert.fail("the arguments were accepted"),
        (error: Error) => error,
    );
}

/** The lines of the error with which the arguments are refused. */
export async function mistakesIn(Component: DataComponent, args: unknown): Promise<string[]> {
    const { message } = await refusalOf(() => new Component("main", args));
    return message.split("\n  - ").slice(1);
}

/** Arguments with one mistake, how its line starts (the path and the value), and part of the fix. */
export type Mistake = [args: unknown, start: string, fix: RegExp];

export function refuses(Component: DataComponent, mistakes: Mistake[]): void {
    for (const [args, start, fix] of mistakes) {
        it(`${Component.name}: ${start}`, async () => {
            const [line = "", ...others] = await mistakesIn(Component, args);
            assert.equal(line.slice(0, start.length), start);
            assert.match(line.slice(start.length), fix);
            assert.deepEqual(others, []);
        });
    }
}
