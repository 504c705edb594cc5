import type * as pulumi from "@pulumi/pulumi";
import type { Fields } from "../../../lib/validation/rules";
import type { StoreArgs } from "../../../model/args/stores";
import { azureStore } from "./azure";
import { gcsStore } from "./gcs";
import { s3Store } from "./s3";
import type { StoreAccess, StoreKind } from "./store";
import { volumeClaimStore } from "./volume-claim";

export type StoreValues = pulumi.Unwrap<StoreArgs>;

/** The arguments that each choose a kind of store. */
type StoreKey = Exclude<keyof StoreArgs, "encryptionSecretName" | "scratchClassName">;
type Choices = Required<Pick<StoreValues, StoreKey>>;

const storeKinds: { [Key in StoreKey]: StoreKind<Choices[Key]> } = {
    s3: s3Store,
    gcs: gcsStore,
    azure: azureStore,
    volumeClaimName: volumeClaimStore,
};

export const storeKeys = Object.keys(storeKinds) as StoreKey[];

export const storeRules = Object.fromEntries(storeKeys.map((key) => [key, storeKinds[key].rule])) as Fields<Choices>;

/** The bundles that the stores of these arguments need. Which store is chosen is never unknown in a preview. */
export const sdksOf = (...stores: (StoreArgs | undefined)[]): string[] =>
    storeKeys
        .filter((key) => stores.some((store) => store?.[key] !== undefined))
        .flatMap((key) => storeKinds[key].sdk ?? []);

function accessBy<Key extends StoreKey>(key: Key, values: Partial<Choices>): Partial<StoreAccess> | undefined {
    const value: Choices[Key] | undefined = values[key];
    return value === undefined ? undefined : storeKinds[key].access(value);
}

/** What a pod needs for the store that `values` chooses. With no store it needs nothing. */
export function storeAccess(values: StoreValues = {}): StoreAccess {
    const { encryptionSecretName } = values;
    const chosen = storeKeys.map((key) => accessBy(key, values)).find((access) => access !== undefined);
    const {
        spec,
        secrets = [],
        volumes = [],
        serviceAccountAnnotations = {},
        podLabels = {},
        urls = [],
    } = chosen ?? {};
    return {
        spec: { ...spec, encryptionSecretName },
        secrets: encryptionSecretName ? [...secrets, encryptionSecretName] : secrets,
        volumes,
        serviceAccountAnnotations,
        podLabels,
        urls,
    };
}
