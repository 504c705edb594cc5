import { hasIpVersions } from "./support/ip-families";
import { scenario } from "./support/scenario";

scenario("dual-stack", "a sandbox with IPv4 and IPv6", (s) => hasIpVersions([4, 6], s));
