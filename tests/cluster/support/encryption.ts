import type { Kubectl } from "../../../sandbox/clients/kubectl";

export const passphrase = "correct horse";

/** Returns the argument that names the new Secret. */
export async function addPassphrase(kubectl: Kubectl) {
    await kubectl.apply({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "key" },
        stringData: { key: passphrase },
    });
    return { encryptionSecretName: "key" };
}
