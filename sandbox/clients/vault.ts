import { IMAGES } from "../images/names";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";
import { removePod, startPod } from "./pod";

export interface VaultOutputs {
    clientSecretName: string;
    tlsMountPath: string;
    storageConfig: string;
}

export interface VaultKeys {
    unsealKey: string;
    rootToken: string;
}

export interface VaultHealth {
    initialized: boolean;
    sealed: boolean;
    is_self?: boolean;
}

const serverConfig = `
disable_mlock = true
listener "tcp" {
  address     = "0.0.0.0:8200"
  tls_disable = true

  max_json_string_value_length = 8000000
}
`;

/** A real Vault server in a pod, which knows of its storage only what a VaultEtcd's outputs say. */
export class Vault {
    private constructor(
        private readonly kubectl: Kubectl,
        private readonly name: string,
    ) {}

    static async start(kubectl: Kubectl, name: string, outputs: VaultOutputs): Promise<Vault> {
        await kubectl.apply({
            apiVersion: "v1",
            kind: "ConfigMap",
            metadata: { name },
            data: { "vault.hcl": outputs.storageConfig + serverConfig },
        });
        await startPod(kubectl, {
            name,
            image: IMAGES.vault,
            command: ["vault", "server", "-config=/config/vault.hcl"],
            env: [
                { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
                { name: "VAULT_ADDR", value: "http://127.0.0.1:8200" },
                { name: "VAULT_API_ADDR", value: "http://$(POD_IP):8200" },
            ],
            mounts: {
                "/config": { configMap: { name } },
                [outputs.tlsMountPath]: { secret: { secretName: outputs.clientSecretName } },
            },
        });
        const vault = new Vault(kubectl, name);
        await waitFor(`${name} to answer`, 60, async () => Boolean(await vault.health()));
        return vault;
    }

    health(): Promise<VaultHealth> {
        return this.json<{ data: VaultHealth }>(["read", "sys/seal-status"]).then(({ data }) => data);
    }

    async isActive(): Promise<boolean> {
        return (await this.json<VaultHealth>(["status"])).is_self === true;
    }

    async initialise(): Promise<VaultKeys> {
        const reply = await this.json<{ unseal_keys_b64: string[]; root_token: string }>([
            "operator",
            "init",
            "-key-shares=1",
            "-key-threshold=1",
        ]);
        return { unsealKey: reply.unseal_keys_b64[0] ?? "", rootToken: reply.root_token };
    }

    /** Keys go by standard input, to stay out of argument lists and error messages. */
    async unseal({ unsealKey, rootToken }: VaultKeys): Promise<void> {
        await this.vault(["write", "sys/unseal", "key=-"], unsealKey);
        await waitFor(
            "a Vault server to become active",
            60,
            async () => (await this.vault(["login", "-no-print", "-"], rootToken)) !== undefined,
        );
    }

    async write(path: string, value: string): Promise<void> {
        const engines = await this.json<object>(["secrets", "list"]);
        if (!("secret/" in engines)) await this.vault(["secrets", "enable", "-path=secret", "kv"]);
        await this.vault(["write", `secret/${path}`, "value=-"], value);
    }

    read(path: string): Promise<string> {
        return this.vault(["read", "-field=value", `secret/${path}`]);
    }

    async stop(): Promise<void> {
        await removePod(this.kubectl, this.name);
        await this.kubectl.run(["delete", "configmap", this.name]);
    }

    private vault(args: string[], input?: string): Promise<string> {
        return this.kubectl.exec(this.name, ["vault", ...args], input);
    }

    private async json<T>(args: string[]): Promise<T> {
        return JSON.parse(await this.kubectl.exec(this.name, ["env", "VAULT_FORMAT=json", "vault", ...args])) as T;
    }
}
