const quantitySuffixes: Record<string, number> = {
    ...{ m: 1e-3, "": 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 },
    ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50 },
};

/** The value of a Kubernetes quantity, or undefined if the text is none. Components and agent must read it alike. */
export function quantityOf(text: string): number | undefined {
    const [, number, suffix = ""] = /^(\d+(?:\.\d+)?(?:e\d+)?|\.\d+)(m|k|[MGTP]|[KMGTP]i)?$/.exec(text) ?? [];
    return number === undefined ? undefined : Number(number) * (quantitySuffixes[suffix] ?? 1);
}

export const bytesOf = (size: string | undefined): number => Math.ceil(quantityOf(size ?? "0") ?? 0);

/** For messages. */
export const mebibytesOf = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;
