import { latestRelease } from "./support/release";
import { scenario } from "./support/scenario";
import { upgradeFrom } from "./support/upgrade";

scenario("upgrade", "an upgrade of the package from the latest release", (s) =>
    upgradeFrom(process.env.UPGRADE_FROM ?? latestRelease, s),
);
