// mysqld's errors for a file's statements, and what to tell the user of them.
import { messageOf } from "../../../../core/errors";
import { errorNumberOf } from "../../port";
import { decoded } from "./tokens";

export const errors = {
    noDatabase: 1046,
    unknownDatabase: 1049,
    syntax: 1064,
    incorrectString: 1366,
    duplicateForeignKey: 1826,
    generatedValue: 3105,
    duplicateCheck: 3822,
};

export const isWrongCharacterSet = (number: number, message: string): boolean =>
    number === errors.incorrectString && message.includes("string value");

/** mysqld quotes the rest of the statement, whose strings may be passwords, so that is cut at the first. */
function explainSyntax(message: string): string {
    const near = / near '([^'"\n]*)/.exec(message)?.[1] ?? "";
    const invisible = /(?![ \t\r])[\p{Cc}\p{Cf}\p{Zs}]/u.exec(near)?.[0].charCodeAt(0);
    const remark =
        invisible === undefined
            ? ""
            : ` It has the invisible character U+${invisible.toString(16).toUpperCase().padStart(4, "0")}.`;
    return `MySQL cannot parse it, from: ${near.replace(/\p{Cc}/gu, " ")}... (error ${errors.syntax}).${remark}`;
}

/** `argument` is the one that the statement comes from. */
export function explain(error: unknown, argument: string, characterSet: string): string {
    const number = errorNumberOf(error);
    if (number === undefined) return messageOf(error);
    const message = decoded(messageOf(error));
    if (number === errors.noDatabase)
        return `It names no database. Set ${argument}.database to the one that it is for.`;
    if (number === errors.syntax) return explainSyntax(message);
    const told = `${message.replace(/\.$/, "")} (error ${number}).`;
    if (number === errors.unknownDatabase) return `${told} Add it to databases.`;
    return isWrongCharacterSet(number, message)
        ? `${told} If the file is not in ${characterSet}, name its character set in SET NAMES, as in SET NAMES latin1.`
        : told;
}
