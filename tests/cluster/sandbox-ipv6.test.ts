import { hasIpVersions } from "./support/ip-families";
import { scenario } from "./support/scenario";

scenario("ipv6", "a sandbox with IPv6 alone", (s) => hasIpVersions([6], s));
