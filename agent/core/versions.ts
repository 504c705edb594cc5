const numbersOf = (version: string): number[] => version.split(/[.-]/, 3).map(Number);

export function minorOf(version: string): string {
    return numbersOf(version).slice(0, 2).join(".");
}

export function isOlder(version: string, than: string): boolean {
    const theirs = numbersOf(than);
    const differences = numbersOf(version).map((number, index) => number - (theirs[index] ?? 0));
    return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}
