import { repository } from "../../../sandbox/paths";
import { run } from "../../../sandbox/support/run";
import { latestRelease } from "../support/release";
import type { Change } from "./choice";

/** What the checkout has that `since` lacks, committed or not. */
export async function readChange(since: string | undefined, cwd = repository): Promise<Change & { base: string }> {
    const git = async (...args: string[]) => (await run(["git", ...args], { cwd })).trim();
    const paths = async (command: string, ...args: string[]) => (await git(command, "-z", ...args)).split("\0");
    const commitOf = (revision: string) =>
        git("rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`).catch(() => undefined);

    if (since !== undefined && !(await commitOf(since)))
        throw new Error(`--since is "${since}", which is no commit. Give a branch, a tag or a hash.`);
    // A fresh clone is level with its upstream, and cannot tell which of its commits are new.
    const upstream = await commitOf("@{upstream}");
    const base = since ?? (upstream && upstream !== (await commitOf("HEAD")) ? upstream : latestRelease);
    const files = [
        ...(await paths("diff", "--name-only", "--no-renames", "HEAD")),
        ...(await paths("ls-files", "--others", "--exclude-standard")),
        ...(await paths("log", "--name-only", "--no-renames", "--format=", `${base}..HEAD`)),
    ];
    return {
        base: await git("rev-parse", "--short", base),
        files: [...new Set(files)].filter(Boolean),
        commitCount: Number(await git("rev-list", "--count", "HEAD")),
    };
}
