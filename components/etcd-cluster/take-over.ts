import type { TakeOverSpec } from "../../agent/contract/take-over";
import type { EtcdValues } from "./profile";

type TakeOver = NonNullable<EtcdValues["takeOver"]>;

export function takeOverSpec(takeOver: TakeOver): TakeOverSpec {
    const { endpoints, credentialsSecretName, clientSecretName, peerCaSecretName, peerSecretName, jwtSecretName } =
        takeOver;
    return {
        ...{ endpoints, credentialsSecretName, clientSecretName, peerCaSecretName, peerSecretName, jwtSecretName },
        removeOldMembers: takeOver.removeOldMembers || undefined,
        abandon: takeOver.abandon || undefined,
    };
}

export function takeOverSecrets(takeOver: TakeOver | undefined): string[] {
    const { credentialsSecretName, clientSecretName, peerCaSecretName, peerSecretName, jwtSecretName } = takeOver ?? {};
    return [credentialsSecretName, clientSecretName, peerCaSecretName, peerSecretName, jwtSecretName].filter(
        (name) => name !== undefined,
    );
}
