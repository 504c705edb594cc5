// Uses each component of the dev stack with its real client.
import type { Kubectl } from "../clients/kubectl";
import { MysqlClient } from "../clients/mysql";
import { Vault, type VaultKeys, type VaultOutputs } from "../clients/vault";
import { type LockserverOutputs, Vitess } from "../clients/vitess";
import { waitFor } from "../support/wait";

export interface MysqlOutputs {
    host: string;
    readHost: string;
    users: { app: { secretName: string } };
}

export interface DevOutputs {
    namespace: string;
    lockserver: LockserverOutputs & { address: string };
    vault: VaultOutputs & { endpoint: string };
    mysql: MysqlOutputs;
}

/** Vault's data outlives the demo, so a later run needs the keys of the first. */
const keysSecret = "demo-vault-keys";

export async function useVault(kubectl: Kubectl, outputs: VaultOutputs): Promise<string> {
    const vault = await Vault.start(kubectl, "demo-vault", outputs);
    if (!(await vault.health()).initialized) {
        await kubectl.apply({
            apiVersion: "v1",
            kind: "Secret",
            metadata: { name: keysSecret },
            stringData: await vault.initialise(),
        });
    }
    await vault.unseal((await kubectl.secret(keysSecret)) as unknown as VaultKeys);
    const written = `written at ${new Date().toISOString()}`;
    await vault.write("demo", written);
    const read = await vault.read("demo");
    if (read !== written) throw new Error(`Vault stored "${written}" and returned "${read}".`);
    await vault.stop();
    return `Vault initialised, unsealed, and read back its secret: "${read}"`;
}

export async function useVitess(kubectl: Kubectl, outputs: LockserverOutputs): Promise<string> {
    const vitess = await Vitess.start(kubectl, "demo-vitess", outputs);
    await vitess.createKeyspace("commerce");
    const keyspaces = await vitess.keyspaces();
    if (!keyspaces.includes("commerce"))
        throw new Error(`vtctldclient lists ${keyspaces.join(", ")}, and not its new keyspace.`);
    await vitess.stop();
    return `vtctldclient created a keyspace, and lists: ${keyspaces.join(", ")}`;
}

export async function useMysql(kubectl: Kubectl, { readHost, users }: MysqlOutputs): Promise<string> {
    const mysql = await MysqlClient.start(kubectl, "demo-mysql", users.app.secretName);
    const written = await mysql.query(`
        CREATE TABLE IF NOT EXISTS visits (id INT AUTO_INCREMENT PRIMARY KEY);
        INSERT INTO visits VALUES ();
        SELECT LAST_INSERT_ID(), @@hostname;`);
    const [id, primary] = written.split("\t");
    let replica = "";
    await waitFor("the row to reach a replica", 30, async () => {
        replica = await mysql.query(`SELECT @@hostname FROM visits WHERE id = ${id}`, { host: readHost });
        return replica !== "";
    });
    if (replica === primary) throw new Error(`${readHost} leads to the primary, ${primary}.`);
    await mysql.stop();
    return `mysql wrote row ${id} on ${primary}, and read it from ${replica}`;
}
