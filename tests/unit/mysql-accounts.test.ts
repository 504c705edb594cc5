import assert from "node:assert/strict";
import {
    type Account,
    accountStatements,
    type Existing,
    type Mark,
    type Rotation,
} from "../../agent/engines/mysql/accounts";

const app: Account = { name: "app", password: "first", grants: { shop: ["SELECT", "INSERT"] } };
const owner = { owner: "statefulset" };

const plan = (
    wanted: Account[],
    existing: Record<string, Existing> = {},
    rotation: Rotation = owner,
    wildcards = true,
): string[] => accountStatements(wanted, new Map(Object.entries(existing)), rotation, wildcards);
const withoutMarks = (statements: string[]): string[] => statements.map((each) => each.replace(/ ATTRIBUTE .*/, ""));

/** The account as mysqld would hold it after the statements, which merge their attributes. */
function after(statements: string[], before?: Existing): Existing {
    const marks = statements.flatMap((each) => /ATTRIBUTE '(.*)'$/.exec(each)?.[1] ?? []);
    const mark: Mark = Object.assign(
        {},
        before?.mark,
        ...marks.map((each) => JSON.parse(each.replaceAll('\\"', '"')).quorate),
    );
    return { mark, grants: app.grants as Existing["grants"] };
}

describe("the statements that manage accounts", () => {
    let created: Existing;
    before(() => (created = after(plan([app]))));

    it("create a user with its password in one statement, and then grant", () => {
        assert.deepEqual(withoutMarks(plan([app])), [
            "CREATE USER 'app'@'%' IDENTIFIED BY 'first'",
            "GRANT SELECT, INSERT ON `shop`.* TO 'app'@'%'",
        ]);
        assert.doesNotMatch(JSON.stringify(created.mark), /first/);
    });

    it("are none for an account that matches the spec", () => {
        assert.deepEqual(plan([app], { app: created }), []);
    });

    it("keep the old password in a rotation, and do not lose it when the rotation is retried", () => {
        const rotated = { ...app, password: "second" };
        const statements = plan([rotated], { app: created });
        assert.deepEqual(withoutMarks(statements), [
            "ALTER USER 'app'@'%' IDENTIFIED BY 'second' RETAIN CURRENT PASSWORD",
        ]);
        assert.deepEqual(plan([rotated], { app: after(statements, created) }), []);
    });

    it("retire the old password once for each request", () => {
        const retire = { ...owner, retire: "june" };
        const statements = plan([app], { app: created }, retire);
        assert.deepEqual(withoutMarks(statements), ["ALTER USER 'app'@'%' DISCARD OLD PASSWORD"]);
        const later = plan([{ ...app, password: "second" }], { app: after(statements, created) }, retire);
        assert.doesNotMatch(later.join(), /DISCARD/);
    });

    it("keep no password from before a destroy", () => {
        assert.deepEqual(
            withoutMarks(plan([{ ...app, password: "second" }], { app: created }, { owner: "successor" })),
            ["ALTER USER 'app'@'%' DISCARD OLD PASSWORD", "ALTER USER 'app'@'%' IDENTIFIED BY 'second'"],
        );
    });

    it("change only the privileges that differ, granting before they revoke", () => {
        assert.deepEqual(plan([{ ...app, grants: { shop: ["SELECT"], blog: ["UPDATE"] } }], { app: created }), [
            "GRANT UPDATE ON `blog`.* TO 'app'@'%'",
            "REVOKE INSERT ON `shop`.* FROM 'app'@'%'",
        ]);
    });

    it("give root every right", () => {
        assert.equal(
            plan([{ name: "root", password: "x", grants: "all" }])[1],
            "GRANT ALL ON *.* TO 'root'@'%' WITH GRANT OPTION",
        );
    });

    it("drop a user that is no longer declared, and never one made by hand", () => {
        assert.deepEqual(plan([], { app: created, manual: { grants: { shop: ["SELECT"] } } }), ["DROP USER 'app'@'%'"]);
    });

    it("keep quotes, backticks, dots and other letters as text", () => {
        const odd = { name: "o'brien ü", password: "a'b\\c$d`", grants: { "my`db.x": ["SELECT"] } };
        assert.deepEqual(withoutMarks(plan([odd])), [
            "CREATE USER 'o\\'brien ü'@'%' IDENTIFIED BY 'a\\'b\\\\c$d`'",
            "GRANT SELECT ON `my``db.x`.* TO 'o\\'brien ü'@'%'",
        ]);
    });

    it("do not let _ and % in a database's name open its lookalikes", () => {
        const wanted = [{ ...app, grants: { "a_b%": ["SELECT"] } }];
        assert.match(plan(wanted)[1]!, /ON `a\\_b\\%`\.\*/);
        assert.match(plan(wanted, {}, owner, false)[1]!, /ON `a_b%`\.\*/);
        assert.deepEqual(plan(wanted, { app: { ...created, grants: { "a\\_b\\%": ["SELECT"] } } }), []);
    });
});
