import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { sandboxEnvironment } from "../sandbox";
import { Kubectl } from "../sandbox/clients/kubectl";
import { addNamespace, removeNamespace } from "../sandbox/clients/namespaces";
import type { Tally } from "../sandbox/load/loop";
import type { Writer } from "../sandbox/load/writer";
import { NodeProgram } from "../sandbox/node/program";
import { Project } from "../sandbox/project";
import type { Figure } from "./figures";
import { Timeline } from "./timeline";

export type Measure = (rig: Rig) => Promise<Figure[]>;

export type Work<T> = (kubectl: Kubectl, project: Project) => Promise<T>;

export class Rig {
    private timeline: Timeline | undefined;

    constructor(
        readonly runs: number,
        readonly soakMinutes: number,
        private readonly profiles = false,
    ) {}

    /** Adds a line to the profile, if one is being taken. */
    note(text: string, at?: number): void {
        this.timeline?.add("bench", text, at);
    }

    async repeat<T>(once: (run: number) => Promise<T>): Promise<T[]> {
        const results: T[] = [];
        for (let run = 0; run < this.runs; run++) results.push(await once(run));
        return results;
    }

    /** Takes turns, so that a machine that grows slower or faster favours neither. */
    async compare<T>(quorate: () => Promise<T>, baseline: () => Promise<T>): Promise<[quorate: T[], baseline: T[]]> {
        const pairs = await this.repeat(async () => [await quorate(), await baseline()] as const);
        return [pairs.map(([own]) => own), pairs.map(([, other]) => other)];
    }

    /** Each run has a cluster of its own, since the machine's speed drifts by more than the difference that is sought. */
    compareApart<T>(quorate: Work<T>, baseline: Work<T>): Promise<[quorate: T[], baseline: T[]]> {
        return this.compare(
            () => this.apart(quorate),
            () => this.apart(baseline),
        );
    }

    async whileWriting(
        starting: Promise<Writer>,
        work: (writer: Writer) => Promise<unknown>,
    ): Promise<Tally & { seconds: number }> {
        const writer = await starting;
        try {
            const seconds = await secondsOf(() => work(writer));
            await writer.advances();
            const tally = await writer.stop();
            for (const [time = "", ...words] of tally.errors.map((error) => error.split(" ")))
                this.note(`a write failed: ${words.join(" ")}`, Date.parse(time));
            writer.acknowledgedAt.forEach((at, index, all) => {
                const gap = at - (all[index - 1] ?? at);
                if (gap > 150) this.note(`a write after ${Math.round(gap)} ms`, performance.timeOrigin + at);
            });
            return { ...tally, seconds };
        } catch (error) {
            await writer.stop();
            throw error;
        }
    }

    /** A namespace and a project that are gone afterwards, so that each side has the machine to itself. */
    async apart<T>(work: Work<T>): Promise<T> {
        const kubectl = new Kubectl(`bench-${randomBytes(2).toString("hex")}`, sandboxEnvironment());
        const project = new Project();
        await Promise.all([addNamespace(kubectl), project.init()]);
        this.timeline = this.profiles ? new Timeline(kubectl, project) : undefined;
        try {
            return await work(kubectl, project);
        } finally {
            if (this.timeline) console.log(`=== ${kubectl.namespace}\n${this.timeline.end()}`);
            project.remove();
            await removeNamespace(kubectl);
        }
    }
}

export const startProgram = (name: string, config: object): NodeProgram =>
    new NodeProgram(join(__dirname, "programs", name), config);

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
    const start = performance.now();
    await work();
    return (performance.now() - start) / 1000;
}
