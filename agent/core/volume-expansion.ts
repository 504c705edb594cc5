// A StatefulSet's claim template cannot change, so claims are expanded one by one, also those made later.
import type { PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { claimName } from "../contract/names";
import { bytesOf } from "../contract/quantity";
import { messageOf, TerminalError } from "./errors";
import type { PodContext } from "./pod-context";
import { ApiError } from "./ports/kubernetes";
import { waitUntil } from "./timing";

export const capacityOf = (claim: PersistentVolumeClaim): number => bytesOf(claim.status?.capacity?.storage);

export async function growClaim(context: PodContext, member: string, size: string): Promise<void> {
    try {
        await context.api.patch("persistentvolumeclaims", claimName(member), {
            spec: { resources: { requests: { storage: size } } },
        });
    } catch (error) {
        if (!(error instanceof ApiError && [403, 422].includes(error.status))) throw error;
        throw new TerminalError(
            `storage.size is ${size}, but the claim of ${member} cannot grow: ${error.message}. Set it back, or allow expansion in the StorageClass.`,
        );
    }
    await context.recordEvent("Growing", `Asked for the volume of ${member} to grow to ${size}.`);
}

/** For an empty member, whose peers' data may not fit the template's size. It starts even if the volume stays small. */
export async function growOwnClaim(
    context: PodContext,
    { size, bytes }: { size: string; bytes: number },
): Promise<void> {
    const read = (): Promise<PersistentVolumeClaim> =>
        context.api.get("persistentvolumeclaims", claimName(context.pod));
    const claim = await read();
    if (capacityOf(claim) >= bytes) return;
    try {
        if (bytesOf(claim.spec?.resources?.requests?.storage) < bytes) await growClaim(context, context.pod, size);
        await waitUntil(context.clock, async () => capacityOf(await read()) >= bytes, 120_000, 500);
    } catch (error) {
        context.log(messageOf(error));
    }
}
