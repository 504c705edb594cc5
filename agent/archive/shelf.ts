// Opens the store that a plan names, with what its Secrets hold.
import type { Site } from "../cluster/site";
import { paths, type S3Plan, type StorePlan } from "../description";
import { contentOf, type SecretContent } from "../kubernetes/secrets";
import { Refusal } from "../log";
import { DirectoryStore } from "./directory-store";
import { S3Client } from "./s3-client";
import { ambientCredentials, keysIn } from "./s3-credentials";
import { S3Store } from "./s3-store";
import { masterKeyOf, type Shelf } from "./sealing";
import type { Store } from "./store";

type Reader = <T>(
    argument: string,
    name: string,
    needs: string,
    pick: (content: SecretContent) => T | undefined,
) => Promise<T>;

async function openS3(plan: S3Plan, read: Reader): Promise<Store> {
    const { credentialsSecretName, caSecretName } = plan;
    const keys =
        credentialsSecretName &&
        (await read(
            "s3.credentialsSecretName",
            credentialsSecretName,
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            keysIn,
        ));
    const ca = caSecretName && (await read("s3.caSecretName", caSecretName, "ca.crt", (content) => content["ca.crt"]));
    const credentials = keys ? () => Promise.resolve(keys) : ambientCredentials(process.env, plan.region);
    return new S3Store(new S3Client(plan, credentials, ca), plan.prefix);
}

export async function openShelf(site: Site, plan: StorePlan, purpose: "backup" | "restore"): Promise<Shelf> {
    const read: Reader = async (argument, name, needs, pick) => {
        const secret = await site.api.find("secrets", name);
        const value = pick(contentOf(secret));
        if (value) return value;
        const flaw = secret ? "it lacks a value" : `there is no such Secret in ${site.namespace}`;
        throw new Refusal(`${purpose}.${argument} is "${name}", but ${flaw}. Give a Secret with ${needs}.`);
    };
    // Clusters that run as different users share a claim through its group.
    process.umask(0o007);
    const store = plan.s3
        ? await openS3(plan.s3, read)
        : new DirectoryStore(paths.store, `the claim ${plan.volumeClaimName}`);
    const passphrase =
        plan.encryptionSecretName &&
        (await read("encryptionSecretName", plan.encryptionSecretName, "the key `key`", ({ key }) => key?.trim()));
    return { store, compression: "zstd", masterKey: passphrase ? masterKeyOf(passphrase) : undefined };
}
