// Rules for paths within a store.
import { folderPrefix } from "../../../../agent/contract/stores/cloud";
import { matching, type Rule } from "../../../lib/validation/rules";

const storePath = matching(
    /^(?!(?:.*\/)?\.\.?(?:\/|$))(?!\w+:\/\/)\P{Cc}{1,500}$/u,
    "Give a path within the store, with no . or .. in it.",
);

const tidied =
    (rule: Rule, tidy: (text: string) => string): Rule =>
    (value, path, problems) => {
        const clean = rule(value, path, problems) as string | undefined;
        return clean && tidy(clean);
    };

export const folderPath = tidied(storePath, folderPrefix);

export const filePath: Rule = (value, path, problems) =>
    String(value).endsWith("/")
        ? problems.add(path, value, "That is a folder. Give the path of one file.")
        : tidied(storePath, (text) => text.replace(/^\/+/, ""))(value, path, problems);
