import assert from "node:assert/strict";
import { cronLine, longestPauseSeconds, timeZone } from "../../components/lib/validation/cron";
import { Problems } from "../../components/lib/validation/problems";
import type { Rule } from "../../components/lib/validation/rules";

function cleaned(rule: Rule, value: unknown): unknown {
    const problems = new Problems("it");
    const clean = rule(value, "path", problems);
    problems.throwIfAny();
    return clean;
}

describe("a cron line", () => {
    it("may have lists, ranges, steps, names and shorthands", () => {
        const lines = ["0 3 * * *", "*/15 0-23/2 1,15 jan-jun mon-fri", "59 23 31 12 6", "05 3 ? * sun", "@daily"];
        for (const line of [...lines, "0 0 29 2 *", "0 0 30 2 mon"]) assert.equal(cleaned(cronLine, line), line);
    });

    it("is tidied", () => assert.equal(cleaned(cronLine, " 0  3\t* * MON\r\n"), "0 3 * * mon"));

    const mistakes: [lines: unknown[], fix: RegExp][] = [
        [["0 3 * *", "daily", "@reboot", 3], /Give five fields/],
        [["0 0 3 * * *"], /none for seconds/],
        [
            ["60 * * * *", "*/0 * * * *", "5-1 * * * *", "1, * * * *", "mon * * * *"],
            /minute must be \*, or from 0 to 59/,
        ],
        [["0 24 * * *"], /hour must be/],
        [["0 0 0 * *", "0 0 L * *"], /day must be \*, or from 1 to 31/],
        [["0 0 * 13 *", "0 0 * june *"], /month must be/],
        [["0 0 * * 7", "0 0 * * 1#2"], /weekday must be \*, or from 0 to 6/],
        [["0 0 30 2 *", "0 0 31 apr *"], /no such day/],
    ];
    for (const [lines, fix] of mistakes) {
        it(`is refused as ${lines.join(", or ")}`, () => {
            for (const line of lines) assert.throws(() => cleaned(cronLine, line), fix);
        });
    }
});

describe("a time zone", () => {
    it("is spelt as Kubernetes needs it", () => {
        const names = ["Etc/UTC", "UTC", "Asia/Kolkata", "America/Argentina/Buenos_Aires", "Etc/GMT+5"];
        for (const name of names) assert.equal(cleaned(timeZone, name), name);
        assert.equal(cleaned(timeZone, "europe/berlin"), "Europe/Berlin");
    });

    it("is refused as an offset, an abbreviation or a name that Kubernetes would not find", () => {
        for (const name of ["+01:00", "PST", "IST", "etc/utc", "Local", "Europe/Atlantis"])
            assert.throws(() => cleaned(timeZone, name), /such as Europe\/Berlin/, name);
    });
});

describe("a schedule's longest pause", () => {
    const hours = {
        "*/15 * * * *": 0.25,
        "@hourly": 1,
        "0 3 * * *": 24,
        "0 2/6 * * *": 6,
        "0 9-17 * * *": 16,
        "30 1,13 * * mon-fri": 60,
        "@weekly": 168,
        "0 0 1 * *": 744,
        "0 0 1 * mon": 168,
        "0 0 29 feb *": 1461 * 24,
    };
    for (const [line, expected] of Object.entries(hours))
        it(`is ${expected} h for ${line}`, () => assert.equal(longestPauseSeconds(line) / 3600, expected));
});
