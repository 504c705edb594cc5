/** A small generator whose sequence depends on the seed alone. */
export class Random {
    constructor(private state: number) {}

    /** A whole number from 0 up to, and not including, `limit`. */
    below(limit: number): number {
        this.state = (this.state + 0x9e3779b9) | 0;
        let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
        mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
        return ((mixed ^ (mixed >>> 16)) >>> 0) % limit;
    }

    oneIn(count: number): boolean {
        return this.below(count) === 0;
    }

    pick<T>(choices: readonly T[]): T {
        return choices[this.below(choices.length)]!;
    }
}
