// Makes the first member's data in the update's Job. The member gets none of it until all of it has proved sound.
import type { Site } from "../cluster/site";
import { isOlder, minorOf } from "../cluster/versions";
import type { Description, RestorePlan } from "../description";
import { messageOf, Refusal } from "../log";
import type { Archiver, Workshop } from "./archiver";
import { freshScratch } from "./backup";
import { candidatesFor, homeOf, locate, type Manifest, readCatalog } from "./catalog";
import { openShelf } from "./shelf";

export interface Restored {
    directory: string;
    /** Where the data came from, for an Event. */
    origin: string;
}

export function refuseNewer({ id, version }: Manifest, description: Description): void {
    if (!isOlder(description.version, minorOf(version))) return;
    throw new Refusal(
        `version is ${description.version}, but the backup ${id} is of ${version}. Set version to ${minorOf(version)}.`,
    );
}

async function fromStore<D extends Description>(
    work: Omit<Workshop<D>, "home">,
    archiver: Archiver<D>,
    plan: RestorePlan,
): Promise<Restored> {
    const { store } = work.shelf;
    const { engine } = work.description;
    if (plan.file) {
        const content = await store.get(plan.file);
        if (!content) throw new Refusal(`restore.file is "${plan.file}", but ${store.name} has no such file.`);
        return { directory: await archiver.importFile({ ...work, home: "" }, content), origin: plan.file };
    }
    const cluster = await locate(store, engine, plan, work.site.namespace);
    const home = homeOf(cluster, engine);
    const candidates = candidatesFor(plan.backup, await readCatalog(store, home));
    const { directory, backup } = await archiver.restore({ ...work, home }, candidates, plan.until);
    return { directory, origin: `the backup ${backup.id} of ${cluster}${plan.until ? `, until ${plan.until}` : ""}` };
}

export async function restoreData<D extends Description>(
    site: Site,
    description: D,
    plan: RestorePlan,
    archiver: Archiver<D>,
): Promise<Restored> {
    try {
        const shelf = await openShelf(site, plan.store, "restore");
        return await fromStore({ site, description, shelf, scratch: freshScratch() }, archiver, plan);
    } catch (error) {
        const advice = /ENOSPC|No space left/i.test(messageOf(error))
            ? " Set restore.scratchClassName for more room."
            : "";
        throw new Refusal(`Nothing was restored. ${messageOf(error)}${advice}`);
    }
}
