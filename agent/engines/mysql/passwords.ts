import { type MysqlPasswords, type MysqlSpec, passwordsKey } from "../../contract/mysql";
import { contentOf } from "../../core/kubernetes/secrets";
import type { PodContext } from "../../core/pod-context";

export async function readPasswords(context: Pick<PodContext, "api">, spec: MysqlSpec): Promise<MysqlPasswords> {
    const text = contentOf(await context.api.get("secrets", spec.passwordsSecretName))[passwordsKey] ?? "";
    try {
        return JSON.parse(text) as MysqlPasswords;
    } catch {
        // The parser's own message would quote the text.
        throw new Error(`the Secret ${spec.passwordsSecretName} is damaged`);
    }
}
