import { basename, normalize } from "node:path";
import { run } from "../support/run";

/** The files named in the output of `ldd`, the dynamic loader among them. */
export function parseLdd(output: string): string[] {
    const missing = /^\s*(\S+) => not found/m.exec(output);
    if (missing) {
        throw new Error(`The shared library ${missing[1]} is not installed.`);
    }
    return [...output.matchAll(/^\s*(?:\S+ => )?(\/.*) \(0x[0-9a-f]+\)$/gm)].map(([, path = ""]) => normalize(path));
}

export async function sharedLibraries(program: string, libraryPath = ""): Promise<string[]> {
    const output = await run(["ldd", program], { env: { LC_ALL: "C", LD_LIBRARY_PATH: libraryPath } }).catch(
        (error: Error) => {
            if (error.message.includes("not a dynamic executable")) {
                return "";
            }
            throw error;
        },
    );
    // It says this of a program that needs no library, even one that needs the loader, as conda-forge's Vault does.
    if (output.includes("statically linked")) {
        return (await sharedLibraries("/bin/sh")).filter((path) => basename(path).startsWith("ld-"));
    }
    return parseLdd(output);
}
