import { scenario } from "./support/scenario";
import { upgradeFrom } from "./support/upgrade";

/** The first commit with format 1 of everything that is stored. Its agents differ from every later one's. */
const oldest = "5fbd0ae60eed8c2dc85e0b449a4c585f6d5bccac";

scenario("oldest-upgrade", "an upgrade of the package from its oldest stored formats", (s) => upgradeFrom(oldest, s));
