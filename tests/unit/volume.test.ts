import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Volume } from "../../agent/core/volume";
import { holdsData as holdsEtcd } from "../../agent/engines/etcd/prepare";
import { holdsData as holdsMysql } from "../../agent/engines/mysql/prepare";
import { aRecord } from "./support/cluster";
import { localPorts } from "./support/ports";
import { scratchFolder } from "./support/scratch";

describe("a member's volume", () => {
    const root = scratchFolder();
    let volume: Volume;
    beforeEach(() => (volume = new Volume(localPorts, root())));

    function put(path: string): void {
        mkdirSync(dirname(join(root(), path)), { recursive: true });
        writeFileSync(join(root(), path), "content");
    }

    it("keeps data in a subdirectory, so that lost+found is in nobody's way", () => {
        put("lost+found/orphan");
        assert.deepEqual([volume.foreignFiles(), volume.data], [[], join(root(), "data")]);
    });

    it("tells of files that were there before Quorate", () => {
        put("data/ibdata1");
        assert.deepEqual(volume.foreignFiles(), ["data"]);
    });

    it("is still unused after a crash while its marker was written", () => {
        put("quorate.json.new");
        assert.deepEqual([volume.foreignFiles(), volume.marker()], [[], undefined]);
    });

    it("sets data aside and never deletes it", () => {
        put("data/db");
        assert.equal(readFileSync(join(volume.renew("m-0")!, "db"), "utf8"), "content");
        assert.equal(existsSync(volume.data), false);
    });

    it("gets a new identity when renewed, and still remembers that the cluster was bootstrapped", () => {
        volume.renew("m-0");
        volume.update({ started: true, setAsideReason: "corrupt", record: aRecord() });
        const former = volume.marker()!.volume;
        volume.renew("m-0");
        const { volume: present, ...rest } = volume.marker()!;
        assert.notEqual(present, former);
        assert.deepEqual(rest, { format: 1, member: "m-0", record: aRecord() });
    });

    it("gets its whole marker back when it is emptied under a running member", () => {
        volume.renew("m-0");
        const before = volume.marker();
        rmSync(join(root(), "quorate.json"));
        volume.update({ setAsideReason: "gone" });
        assert.deepEqual(volume.marker(), { ...before, setAsideReason: "gone" });
    });

    it("holds etcd's data from its first log on", () => {
        put("data/member/wal/0.tmp");
        assert.equal(holdsEtcd(volume), false);
        put("data/member/wal/0000000000000000-0000000000000000.wal");
        assert.equal(holdsEtcd(volume), true);
    });

    it("does not take a half-initialised directory for MySQL's data", () => {
        volume.renew("m-0");
        put("data/mysql.ibd");
        assert.equal(holdsMysql(volume), false);
        volume.update({ started: true });
        assert.equal(holdsMysql(volume), true);
    });
});
