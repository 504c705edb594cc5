import { matching } from "../../lib/validation/rules";

/** MySQL keeps names in utf8mb3, which has no characters beyond the basic plane. */
export const nameCharacter = "[^\\p{Cc}\\u{10000}-\\u{10ffff}\\p{Cs}]";

export const databaseName = matching(
    new RegExp(`^(?!(?:mysql|sys|information_schema|performance_schema)$)${nameCharacter}{1,64}(?<! )$`, "iu"),
    "Use 1 to 64 characters, with no space last, and not the name of one of MySQL's own schemas.",
);

export const tableName = matching(
    new RegExp(
        `^(?!(?:mysql|sys|information_schema|performance_schema)\\.|\`)${nameCharacter}{1,64}\\.(?!\\*$)${nameCharacter}{1,64}$`,
        "iu",
    ),
    'Give "database.table", with no quotes or *, and not a table of one of MySQL\'s own schemas.',
);
