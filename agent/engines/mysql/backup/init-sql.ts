// Reads the files of `initSql` from their Secrets and ConfigMap.
import type { InitSqlSpec } from "../../../contract/mysql";
import { TerminalError } from "../../../core/errors";
import type { PodContext } from "../../../core/pod-context";
import type { Bytes } from "../../../core/ports/disk";

const fromBase64 = (data: Record<string, string> = {}): [string, Buffer][] =>
    Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64")]);

async function filesIn(
    { api }: PodContext,
    kind: "Secret" | "ConfigMap",
    name: string,
): Promise<[string, Buffer][] | undefined> {
    if (kind === "Secret") {
        const secret = await api.find("secrets", name);
        return secret && fromBase64(secret.data);
    }
    const configMap = await api.find("configmaps", name);
    const texts = Object.entries(configMap?.data ?? {}).map(([key, text]): [string, Buffer] => [
        key,
        Buffer.from(text),
    ]);
    return configMap && [...texts, ...fromBase64(configMap.binaryData)];
}

/** Each source's keys come in the order of their names, as the stock image runs its files. */
export async function readInitSql(context: PodContext, spec: InitSqlSpec): Promise<[string, Bytes][]> {
    const sources = [
        ["statements", "Secret", spec.statementsSecretName],
        ["configMapName", "ConfigMap", spec.configMapName],
        ["secretName", "Secret", spec.secretName],
    ] as const;
    const all: [string, Bytes][] = [];
    for (const [argument, kind, name] of sources) {
        if (name === undefined) continue;
        const refuse = (flaw: string): TerminalError =>
            new TerminalError(`initSql.${argument} is "${name}", but ${flaw}.`);
        const files = await filesIn(context, kind, name);
        if (!files) throw refuse(`no such ${kind} exists in ${context.namespace}. Create it`);
        if (files.length === 0 && argument !== "statements")
            throw refuse(`that ${kind} is empty. Give it a key for each file of SQL`);
        for (const [key, content] of files.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
            if (key.endsWith(".sh"))
                throw refuse(`its key ${key} is a shell script, and only SQL is run. Remove that key`);
            all.push([
                argument === "statements" ? `initSql.statements[${Number(key)}]` : `${key} in the ${kind} ${name}`,
                [content],
            ]);
        }
    }
    return all;
}
