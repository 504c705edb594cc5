// What a run is to do, from its command line, and the rounds that its seed then gives.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { Random } from "../support/random";
import { faults } from "./faults";
import type { Fault } from "./faults/fault";
import { proxyFaults } from "./faults/proxies";
import type { StorageClass, Subject } from "./subject";

export interface Plan {
    engine: Subject["engine"];
    seed: number;
    storage: StorageClass;
    proxy: boolean;
    /** No round begins once either is reached. */
    minutes: number;
    faults: number;
    /** Those to draw from. */
    kinds: Fault[];
    /** Whether to strike the kinds in turn, one to a round. */
    alone: boolean;
    aim?: "leader" | "follower";
    /** In place of each lasting fault's own. */
    holdSeconds?: number;
}

export const usage = `Usage: npm run chaos -- --engine etcd|mysql [--minutes N] [--faults N] [--seed S]
    [--only FAULT,...] [--alone] [--aim leader|follower] [--hold SECONDS] [--storage sized|network] [--proxy]`;

function faultNamed(name: string, among: Fault[]) {
    const fault = among.find((each) => each.name === name);
    if (!fault) throw new Error(`There is no fault "${name}". Use any of: ${among.map((f) => f.name).join(", ")}.`);
    return fault;
}

export function readPlan(args: string[]): Plan {
    const texts = ["engine", "minutes", "faults", "seed", "only", "aim", "hold", "storage"];
    const options = Object.fromEntries(texts.map((name) => [name, { type: "string" } as const]));
    const flag = { type: "boolean" } as const;
    const values: Record<string, any> = parseArgs({ args, options: { ...options, alone: flag, proxy: flag } }).values;
    const choice = <Choice extends string>(name: string, ...choices: Choice[]): Choice | undefined => {
        if (values[name] === undefined || choices.includes(values[name])) return values[name];
        throw new Error(`--${name} is "${values[name]}". Give ${choices.join(" or ")}.`);
    };
    const number = (name: string, least: number) => {
        const given = values[name];
        if (given === undefined) return undefined;
        if (/^\d{1,9}$/.test(given) && Number(given) >= least) return Number(given);
        throw new Error(`--${name} is "${given}". Give a whole number from ${least} to 999999999.`);
    };
    const engine = choice("engine", "etcd", "mysql");
    if (!engine) throw new Error("--engine is missing. Give etcd or mysql.");
    const [seed, alone] = [number("seed", 0) ?? randomInt(1e6), values.alone === true];
    const proxy = values.proxy === true;
    if (proxy && engine !== "mysql") throw new Error("--proxy is for MySQL. Give --engine mysql, or leave it out.");
    const possible = proxy ? [...faults, ...proxyFaults] : faults;
    const named: Fault[] | undefined = values.only?.split(",").map((name) => faultNamed(name, possible));
    const storage =
        choice("storage", "sized", "network") ??
        named?.find((fault) => fault.storage)?.storage ??
        (seed % 2 === 1 ? "sized" : "network");
    const fits = (fault: Fault) => (fault.storage ?? storage) === storage;
    const misfit = named?.find((fault) => !fits(fault));
    if (misfit)
        throw new Error(`${misfit.name} needs ${misfit.storage} volumes, not ${storage}. Give it a run of its own.`);
    const kinds = named ?? possible.filter(fits);
    return {
        engine,
        seed,
        storage,
        proxy,
        kinds,
        alone,
        // Five minutes for each leaves time for the kubelet's longest back-off.
        minutes: number("minutes", 1) ?? (alone ? 5 * (number("faults", 1) ?? kinds.length) : 10),
        faults: number("faults", 1) ?? (alone ? kinds.length : Infinity),
        aim: choice("aim", "leader", "follower"),
        holdSeconds: number("hold", 0),
    };
}

export interface Draw {
    fault: Fault;
    /** Since the fault before it landed. */
    afterMs: number;
    /** Absent for any member. */
    aim?: Plan["aim"];
    ordinal: number;
    lastingMs: number;
    variant: boolean;
}

/** Endless rounds of up to four faults. They depend on the plan alone, so that a seed repeats them. */
export function* roundsOf({ seed, kinds, alone, aim }: Plan): Generator<Draw[], never> {
    const random = new Random(seed);
    const openers = kinds.flatMap((fault) => Array<Fault>(fault.weight).fill(fault));
    const followers = openers.filter(({ opensRound }) => !opensRound);
    for (let round = 0; ; round++) {
        const length = alone || followers.length === 0 ? 1 : 1 + random.below(4);
        yield Array.from({ length }, (_, index) => ({
            fault: alone ? kinds[round % kinds.length] : random.pick(index === 0 ? openers : followers),
            afterMs: index === 0 ? 0 : random.below(6000),
            aim: aim ?? (random.oneIn(2) ? "leader" : undefined),
            ordinal: random.below(60),
            lastingMs: 2000 + random.below(13_000),
            variant: random.oneIn(2),
        }));
    }
}

export function victimOf({ aim, ordinal }: Draw, members: string[], leader: string) {
    if (aim === "leader" && members.includes(leader)) return leader;
    const candidates = members.filter((member) => aim !== "follower" || member !== leader);
    return candidates[ordinal % candidates.length];
}
