// Judges etcd's history with Porcupine.
import type { RegisterOperation } from "../../sandbox/load/history/registers";
import { run } from "../../sandbox/support/run";
import { buildGoModule, goProgram } from "../../sandbox/tools/go";

export interface Verdict {
    violations: string[];
    undecided: number;
}

export const buildChecker = () => buildGoModule("linearizability");

export function problemsIn(history: RegisterOperation[], { violations, undecided }: Verdict): string[] {
    const problems: string[] = [];
    if (violations.length > 0)
        problems.push(`${violations.length} parts of the history are not linearizable, such as ${violations[0]}`);
    if (undecided > 0) problems.push(`the linearizability check ran out of time on ${undecided} parts of the history`);
    for (const kind of ["get", "put", "swap"]) {
        const worked = ({ input, output }: RegisterOperation) =>
            input.kind === kind && (kind === "get" ? output?.seen : output?.wrote);
        if (!history.some(worked)) problems.push(`no ${kind} succeeded, so the history proves too little`);
    }
    return problems;
}

/** It works after `buildChecker`. */
export async function porcupine(history: RegisterOperation[], seconds = 30): Promise<Verdict> {
    const command = [goProgram("linearizability", "linearizability"), `-timeout=${seconds}s`];
    return JSON.parse(await run(command, { input: JSON.stringify(history) }));
}

export const judgeRegisters = async (history: RegisterOperation[]) => problemsIn(history, await porcupine(history));
