// What the real servers know. `npm run mysql-catalog` writes servers.json from them.
import catalogs from "./servers.json";

export interface Catalog {
    version: string;
    options: string[];
    privileges: string[];
}

const rank = (version: string): number => {
    const [major = 0, minor = 0] = version.split(".").map(Number);
    return major * 1000 + minor;
};

/** That of the newest catalogued version which is not later than the given one. */
export function catalogFor(version: string): Catalog {
    return catalogs.reduce((best, catalog) => (rank(catalog.version) <= rank(version) ? catalog : best));
}
