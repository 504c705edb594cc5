import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { folderSink, packFolder, syncTree } from "../../agent/adapters/tar";
import { scratchFolder } from "./support/scratch";

/** Null stands for a folder. */
type Tree = Record<string, string | null>;

describe("a folder as a tar stream", () => {
    const folder = scratchFolder();
    const target = (): string => join(folder(), "to", "data");

    function packed(tree: Tree): AsyncIterable<Buffer> {
        for (const [name, content] of Object.entries(tree)) {
            const path = join(folder(), "from", name);
            mkdirSync(content === null ? path : dirname(path), { recursive: true });
            if (content !== null) writeFileSync(path, content);
        }
        return packFolder(join(folder(), "from"));
    }

    async function copied(tree: Tree): Promise<Tree> {
        await pipeline(packed(tree), folderSink(target()));
        syncTree(target());
        const entries = readdirSync(target(), { recursive: true, encoding: "utf8" }).map((name) => {
            const path = join(target(), name);
            return [name, statSync(path).isDirectory() ? null : readFileSync(path, "utf8")];
        });
        return Object.fromEntries(entries);
    }

    it("arrives whole, with empty, hidden and long-named entries, for its owner alone", async () => {
        const tree = {
            ibdata1: "page ".repeat(150_000),
            "#innodb_temp": null,
            ".hidden": "",
            shop: null,
            [`shop/${"t".repeat(200)}.ibd`]: "rows",
        };
        assert.deepEqual(await copied(tree), tree);
        assert.equal(statSync(target()).mode & 0o777, 0o700);
    });

    it("holds a database whose name MySQL escapes with a leading @", async () => {
        const tree = { "@65e5@672c": null, "@65e5@672c/t.ibd": "rows" };
        assert.deepEqual(await copied(tree), tree);
    });

    it("fails when it ends within a file, or is no tar stream", async () => {
        const whole = await buffer(packed({ ibdata1: "page ".repeat(1000) }));
        await assert.rejects(pipeline([whole.subarray(0, 2048)], folderSink(target())), /Truncated input/);
        await assert.rejects(pipeline([Buffer.alloc(2048, "words")], folderSink(target())), /TAR_/);
    });

    it("fails when a file cannot be written", async () => {
        mkdirSync(join(target(), "ibdata1", "in the way"), { recursive: true });
        await assert.rejects(pipeline(packed({ ibdata1: "page" }), folderSink(target())), /ENOTEMPTY/);
    });
});
