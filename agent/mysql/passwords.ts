import type { Site } from "../cluster/site";
import { type MysqlDescription, type MysqlPasswords, passwordsKey } from "../description";
import { contentOf } from "../kubernetes/secrets";

export async function readPasswords(site: Site, description: MysqlDescription): Promise<MysqlPasswords> {
    const text = contentOf(await site.api.get("secrets", description.passwordsSecretName))[passwordsKey] ?? "";
    try {
        return JSON.parse(text) as MysqlPasswords;
    } catch {
        // The parser's own message would quote the text.
        throw new Error(`the Secret ${description.passwordsSecretName} is damaged`);
    }
}
