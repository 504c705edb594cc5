import assert from "node:assert/strict";
import { decideSpreadStart, type ListedMember } from "../../agent/engines/etcd/spread";

const url = "https://a.example.com:2380";
const peer: ListedMember = { name: "m-2", peerURLs: ["https://b.example.com:2380"], clientURLs: ["https://b:2379"] };
const awaited = [peer, { name: "m-1", peerURLs: [url] }];
const remembered = [peer, { name: "m-1", peerURLs: [url], clientURLs: ["https://a:2379"] }];
const added = [peer, { peerURLs: [url] }];

const waitOf = (isInitialMember: boolean, lists: ListedMember[][]): string =>
    (decideSpreadStart(url, isInitialMember, lists) as { wait: string }).wait;

describe("decideSpreadStart", () => {
    it("starts an initial member from the static list, before or after its peers", () => {
        assert.equal(decideSpreadStart(url, true, []), "new");
        assert.equal(decideSpreadStart(url, true, [awaited, awaited]), "new");
    });

    it("does not return under its old id if any peer remembers that it ran", () => {
        assert.match(
            waitOf(true, [awaited, remembered]),
            /member remove, then member add with --peer-urls=https:\/\/a\./,
        );
    });

    it("does not start anew beside peers that no longer list it", () => {
        assert.match(waitOf(true, [[peer]]), /member add/);
    });

    it("never founds again after losing its volume, whoever answers", () => {
        assert.match(waitOf(false, []), /none of its peers answers/);
        assert.match(waitOf(false, [awaited]), /lost its data/);
    });

    it("joins once a person has added it again", () => {
        assert.equal(decideSpreadStart(url, false, [remembered, added]), "existing");
    });
});
