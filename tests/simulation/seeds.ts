/** The seeds in a count, such as 500, or in a range, such as 17-20. */
export function seedsIn(range: string, argument: string): number[] {
    const [, first = "1", last] = /^(?:(\d+)-)?(\d+)$/.exec(range) ?? [];
    if (!(Number(last) >= Number(first)))
        throw new Error(`${argument} is "${range}". Give a count, or a range such as 17-20.`);
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
}
