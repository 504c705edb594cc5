// What the real servers know. `npm run mysql-catalog` writes servers.json from them.
import { isEarlier } from "../../model/versions";
import catalogs from "./servers.json";

export interface Catalog {
    version: string;
    options: string[];
    privileges: string[];
}

/** That of the newest catalogued version which is not later than the given one. */
export function catalogFor(version: string): Catalog {
    return catalogs.reduce((best, catalog) => (isEarlier(version, catalog.version) ? best : catalog));
}
