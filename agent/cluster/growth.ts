// A StatefulSet's claim template cannot change, so claims are grown one by one, also those that it makes later.
import type { PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { bytesOf, claimName } from "../description";
import { ApiError } from "../kubernetes/api";
import { log, messageOf, Refusal } from "../log";
import { becomes, sleep } from "../timing";
import type { Site } from "./site";

export const capacityOf = (claim: PersistentVolumeClaim): number => bytesOf(claim.status?.capacity?.storage);

export async function growClaim(site: Site, member: string, size: string): Promise<void> {
    try {
        await site.api.patch("persistentvolumeclaims", claimName(member), {
            spec: { resources: { requests: { storage: size } } },
        });
    } catch (error) {
        if (!(error instanceof ApiError && [403, 422].includes(error.status))) throw error;
        throw new Refusal(
            `storage.size is ${size}, but the claim of ${member} cannot grow: ${error.message}. Set it back, or allow expansion in the StorageClass.`,
        );
    }
    await site.announce("Growing", `Asked for the volume of ${member} to grow to ${size}.`);
}

/** Before an empty member copies data that may not fit the template's size. It starts even if the volume stays small. */
export async function growOwnClaim(site: Site, { size, bytes }: { size: string; bytes: number }): Promise<void> {
    const read = (): Promise<PersistentVolumeClaim> => site.api.get("persistentvolumeclaims", claimName(site.pod));
    const claim = await read();
    if (capacityOf(claim) >= bytes) return;
    try {
        if (bytesOf(claim.spec?.resources?.requests?.storage) < bytes) await growClaim(site, site.pod, size);
        await becomes(async () => capacityOf(await read()) >= bytes || (await sleep(500, false)), 120_000);
    } catch (error) {
        log(messageOf(error));
    }
}
