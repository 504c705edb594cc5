import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shellExports, withoutNpmFolders } from "../../sandbox/environment";
import { parseLdd } from "../../sandbox/images/libraries";
import { isDisposable, needsVolume } from "../../sandbox/node/inside/provisioner";
import { parseStartTime } from "../../sandbox/node/process-identity";
import { repository } from "../../sandbox/paths";
import { refuseIfAny, startProblems, type Machine } from "../../sandbox/preflight";
import { runSteps } from "../../sandbox/support/progress";
import { GO_VERSION, isNewEnough } from "../../sandbox/tools/go-compiler";

describe("the sandbox's preflight", () => {
    const able: Machine = {
        platform: "linux",
        arch: "x64",
        isRoot: true,
        cacheDirectory: "/cache/quorate",
        has: () => true,
    };

    it("accepts a machine that has everything", () => {
        assert.deepEqual(startProblems(able), []);
    });

    it("names everything that is missing, and the way to one's own cluster", () => {
        const problems = startProblems({ ...able, isRoot: false, has: () => false });
        assert.throws(() => refuseIfAny(problems), /root.*micromamba.*npm start -- --context NAME/s);
    });

    it("gives the line that installs micromamba on that processor, and does not ask for Go", () => {
        const [problem, ...others] = startProblems({ ...able, arch: "arm64", has: () => false });
        assert.match(problem, /^ +curl \S+ \S+\/linux-aarch64\/latest \| tar .* bin\/micromamba$/m);
        assert.deepEqual(others, []);
    });

    it("asks for nothing else where Linux is missing", () => {
        const problems = startProblems({ ...able, platform: "darwin", isRoot: false, has: () => false });
        assert.deepEqual(problems, ["It needs Linux, and this is darwin."]);
    });
});

describe("the sandbox's Go", () => {
    it("is the machine's only if that is new enough", () => {
        const printed = (version: string) => `go version go${version} linux/amd64`;
        const versions = ["1.9.7", "1.26", "1.26.3", "1.26.8", "1.26.10", "1.27rc1", "1.100.0"];
        assert.deepEqual(versions.map(printed).map(isNewEnough), [false, false, false, true, true, true, true]);
        assert.equal(isNewEnough(""), false);
    });

    it("is the version that every module asks for", () => {
        const folder = join(repository, "sandbox", "go");
        const asked = readdirSync(folder).map(
            (name) => /^go (.+)$/m.exec(readFileSync(join(folder, name, "go.mod"), "utf8"))[1],
        );
        assert.deepEqual([...new Set(asked)], [GO_VERSION]);
    });
});

describe("the sandbox's steps", () => {
    it("run once each and in order, and only those with work to do are counted", async () => {
        const [ran, said] = [[], []];
        const step = (title: string, cached = false) => ({ title, cached, run: async () => ran.push(title) });
        await runSteps([step("go"), step("old", true), step("go"), step("new")], (line) => said.push(line));
        assert.deepEqual(ran, ["go", "old", "new"]);
        assert.deepEqual(
            said.filter((line) => line.endsWith("...")),
            ["step 1 of 2: go ...", "step 2 of 2: new ..."],
        );
    });
});

describe("the sandbox's exports", () => {
    it("reach a shell unchanged", () => {
        const value = `it's $HOME "and" \`pwd\`\n\\`;
        const script = `${shellExports({ VALUE: value })}printf %s "$VALUE"`;
        assert.equal(execFileSync("sh", ["-c", script], { encoding: "utf8" }), value);
    });

    it("leave npm's folders out of PATH", () => {
        assert.equal(withoutNpmFolders("/a/bin:/a/node_modules/.bin:/npm/lib/node-gyp-bin:/bin"), "/a/bin:/bin");
    });
});

describe("the sandbox's record of a process", () => {
    const stat = (state: string) => `42 (a) b (c) ${state} 1 42 42 0 -1 4194560 9 0 0 0 1 2 0 0 20 0 1 0 777 8192 3`;

    it("finds the start time whatever the program is called", () => {
        assert.equal(parseStartTime(stat("S")), "777");
    });

    it("counts a zombie as ended", () => {
        assert.equal(parseStartTime(stat("Z")), undefined);
    });
});

describe("the sandbox's list of shared libraries", () => {
    it("has the loader and each library, but not the kernel's", () => {
        const output = [
            "\tlinux-vdso.so.1 (0x00007f01)",
            "\tlibz.so.1 => /my env/bin/../lib/./libz.so.1 (0x00007f02)",
            "\t/lib64/ld-linux-x86-64.so.2 (0x00007f03)",
        ].join("\n");
        assert.deepEqual(parseLdd(output), ["/my env/lib/libz.so.1", "/lib64/ld-linux-x86-64.so.2"]);
    });

    it("refuses a program with a missing library", () => {
        assert.throws(() => parseLdd("\tlibz.so.1 => not found"), /libz\.so\.1/);
    });
});

describe("the sandbox's provisioner", () => {
    const ours = "sandbox.quorate.invalid/local";

    it("serves only unbound claims that are meant for it", () => {
        const claim = (provisioner: string, volumeName?: string): any => ({
            metadata: { annotations: { "volume.kubernetes.io/storage-provisioner": provisioner } },
            spec: { volumeName },
        });
        assert.deepEqual([claim(ours), claim(ours, "bound"), claim("other")].map(needsVolume), [true, false, false]);
    });

    it("deletes only released volumes of its own that are not retained", () => {
        const volume = (provisioner: string, phase: string, persistentVolumeReclaimPolicy: string): any => ({
            metadata: { annotations: { "pv.kubernetes.io/provisioned-by": provisioner } },
            spec: { persistentVolumeReclaimPolicy },
            status: { phase },
        });
        assert.equal(isDisposable(volume(ours, "Released", "Delete")), true);
        assert.equal(isDisposable(volume(ours, "Released", "Retain")), false);
        assert.equal(isDisposable(volume(ours, "Bound", "Delete")), false);
        assert.equal(isDisposable(volume("other", "Released", "Delete")), false);
    });
});
