import { dirname } from "node:path/posix";
import type { Data } from "./member";

const directory = Symbol("directory");

/** A file system, by full path. The agent's files are texts, and a server's data is an object. */
export class Files extends Map<string, string | object | typeof directory> {
    makeDirectory(path: string): void {
        for (; path !== "/" && !this.has(path); path = dirname(path)) this.set(path, directory);
    }

    /** Makes the file's directory too. */
    create(path: string, content: string | object): void {
        this.makeDirectory(dirname(path));
        this.set(path, content);
    }

    list(path: string): string[] {
        return this.under(path)
            .map((each) => each.slice(path.length + 1))
            .filter((name) => name !== "" && !name.includes("/"));
    }

    rename(from: string, to: string): void {
        for (const path of this.under(from)) {
            this.set(to + path.slice(from.length), this.get(path)!);
            this.delete(path);
        }
    }

    remove(path: string): void {
        for (const each of this.under(path)) this.delete(each);
    }

    /** The servers' data at or below that path. */
    dataIn(path: string): Data[] {
        return this.under(path).flatMap((each) => (typeof this.get(each) === "object" ? [this.get(each) as Data] : []));
    }

    private under(path: string): string[] {
        const prefix = `${path}/`;
        return [...this.keys()].filter((each) => each === path || each.startsWith(prefix));
    }
}
