import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../../sandbox/paths";
import { catalog, type Entry, fileOf } from "../cluster/catalog";
import { readChange } from "../cluster/runner/change";
import { budget, choose, rotationGroups } from "../cluster/runner/choice";
import { scratchFolder } from "./support/scratch";

const git = (cwd: string, ...args: string[]) => execFileSync("git", args, { cwd, encoding: "utf8" }).trim();
const names = Object.keys(catalog);
const projectFiles = () => git(repository, "ls-files", "--cached", "--others", "--exclude-standard").split("\n");
const secondsOf = (chosen: Iterable<string>) => [...chosen].reduce((sum, name) => sum + catalog[name].seconds, 0);

describe("the catalog of scenarios", () => {
    it("has each scenario's file, and no other", () => {
        const files = readdirSync(join(repository, "tests", "cluster"), { recursive: true, encoding: "utf8" });
        assert.deepEqual(
            files.filter((file) => file.endsWith(".test.ts")).sort(),
            names.map((name) => `${name}.test.ts`).sort(),
        );
    });

    it("covers only paths that exist, so that a moved file is not forgotten", () => {
        const files = projectFiles();
        const starts = Object.values(catalog).flatMap(({ covers }) => (covers === "everything" ? [] : covers));
        assert.deepEqual(
            starts.filter((start) => !files.some((file) => file.startsWith(start))),
            [],
        );
    });

    it("gives a sandbox of its own to each scenario that would disturb the others", () => {
        const disturbs =
            /\b(powerOff|freezeNode|stopKubelet|cutFromWorkers|cutFromApiServer|stopApiServer|liftAllFaults|during|drain|enforceNetworkPolicies|shortChaosRun)\(/;
        const disturbing = names.filter((name) => disturbs.test(readFileSync(join(repository, fileOf(name)), "utf8")));
        assert.ok(disturbing.includes("node-loss"));
        assert.deepEqual(
            disturbing.filter((name) => catalog[name].needs !== "own sandbox"),
            [],
        );
    });
});

describe("the choice of scenarios", () => {
    const groupCount = rotationGroups(catalog, budget.rotation).length;
    const turns = Array.from({ length: groupCount }, (_, index) => 1000 + index);

    it("takes every scenario within one round of commits, even if each changes everything, and keeps to the budget", () => {
        const files = projectFiles();
        const choices = turns.map((commitCount) => [...choose(catalog, { files, commitCount }).chosen.keys()]);
        assert.deepEqual([...new Set(choices.flat())].sort(), names.toSorted());
        for (const chosen of choices) {
            assert.ok(secondsOf(chosen) <= budget.total);
            for (const name of ["lifecycle", "node-loss", "package-upgrade"]) assert.ok(chosen.includes(name));
        }
    });

    it("has room in every run for any one scenario that a change calls for", () => {
        for (const commitCount of turns)
            for (const name of names)
                assert.ok(choose(catalog, { files: [fileOf(name)], commitCount }).chosen.has(name), name);
    });

    const entry = (seconds: number, covers: Entry["covers"]): Entry => ({ needs: "sandbox", seconds, covers });
    const small = { core: entry(10, "everything"), a: entry(10, ["a/"]), b: entry(10, ["b/"]), c: entry(10, ["c/"]) };
    const limits = { total: 30, rotation: 10 };

    it("takes only the rotation's turn when a change touches nothing that is covered", () => {
        const { chosen, noRoom } = choose(small, { files: ["README.md"], commitCount: 4 }, limits);
        assert.deepEqual(Object.fromEntries(chosen), { core: "in every run", b: "in rotation, group 2 of 3" });
        assert.deepEqual(noRoom, []);
    });

    it("prefers what changed last, and names what does not fit", () => {
        const { chosen, noRoom } = choose(small, { files: ["c/new.ts", "b/old.ts"], commitCount: 0 }, limits);
        assert.deepEqual([...chosen.keys()], ["core", "a", "c"]);
        assert.equal(chosen.get("c"), "covers c/new.ts");
        assert.deepEqual(noRoom, ["b"]);
    });
});

describe("the change that chooses scenarios", () => {
    const scratch = scratchFolder();

    function history(...files: string[]) {
        const folder = scratch();
        git(folder, "init", "--quiet", "--initial-branch=main");
        for (const file of files) {
            writeFileSync(join(folder, file), file);
            git(folder, "add", ".");
            git(folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", file);
        }
        return folder;
    }

    it("is what the upstream branch lacks, committed or not, the latest first", async () => {
        const folder = history("old", "second", "thïrd one");
        git(folder, "branch", "landed", "HEAD~2");
        git(folder, "branch", "--quiet", "--set-upstream-to=landed");
        writeFileSync(join(folder, "untracked"), "");
        const { files, commitCount } = await readChange(undefined, folder);
        assert.deepEqual([files, commitCount], [["untracked", "thïrd one", "second"], 3]);
    });

    it("goes back to the commit that is given, and refuses one that does not exist", async () => {
        const folder = history("old", "new");
        writeFileSync(join(folder, "old"), "edited");
        assert.deepEqual((await readChange("HEAD", folder)).files, ["old"]);
        await assert.rejects(readChange("nowhere", folder), /--since is "nowhere", which is no commit/);
    });
});
