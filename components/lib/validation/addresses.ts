// Rules for IP addresses and ranges.
import { BlockList, isIP, SocketAddress } from "node:net";
import type { Rule } from "./rules";

export type IpFamily = "IPv4" | "IPv6";

export const familyOf = (address: string): IpFamily => (address.includes(":") ? "IPv6" : "IPv4");

const nodeFamilyOf = (address: string): "ipv4" | "ipv6" => (familyOf(address) === "IPv6" ? "ipv6" : "ipv4");

function rangeList(...ranges: string[]): BlockList {
    const list = new BlockList();
    for (const [network = "", prefix] of ranges.map((range) => range.split("/"))) {
        list.addSubnet(network, Number(prefix), nodeFamilyOf(network));
    }
    return list;
}

/** Unspecified, loopback, link-local and multicast addresses. */
const unreachable = rangeList(
    ...["0.0.0.0/32", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"],
    ...["::/127", "fe80::/10", "ff00::/8"],
);

/** The address at which other machines reach a host, in its shortest spelling. */
export const hostAddress: Rule = (value, path, problems) => {
    const given = typeof value === "string" ? value.trim() : "";
    if (!isIP(given) || given.includes("%")) {
        return problems.add(path, value, "Give an IP address such as 192.0.2.11 or 2001:db8::11, with no port.");
    }
    const family = nodeFamilyOf(given);
    if (unreachable.check(given, family)) {
        return problems.add(path, value, "Other machines cannot reach a host there. Give its own address.");
    }
    return new SocketAddress({ address: given, family }).address.replace(/^::ffff:(?=\d+\.)/, "");
};

export const addressRange: Rule = (value, path, problems) => {
    const [range, network = "", prefix] = /^([\da-f.:]+)\/(0|[1-9]\d*)$/i.exec(String(value).trim()) ?? [];
    return isIP(network) && Number(prefix) <= (familyOf(network) === "IPv6" ? 128 : 32)
        ? range
        : problems.add(path, value, "Give a range such as 10.244.0.0/16.");
};

const domain = /^(?=.{1,253}$)[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?)*$/;
const tidyName = (value: unknown): string =>
    typeof value === "string" ? value.trim().toLowerCase().replace(/\.$/, "") : "";

export const domainName: Rule = (value, path, problems) =>
    domain.test(tidyName(value))
        ? tidyName(value)
        : problems.add(path, value, "Give a DNS name such as cluster.local.");

/** A name for a certificate. */
export const certifiedName: Rule = (value, path, problems) => {
    const name = tidyName(value);
    if (isIP(name) && !name.includes("%"))
        return new SocketAddress({ address: name, family: nodeFamilyOf(name) }).address;
    return domain.test(name.replace(/^\*\./, ""))
        ? name
        : problems.add(
              path,
              value,
              "Give a host name or an IP address with no scheme or port, such as db.example.com.",
          );
};

/** Two ranges overlap only if one holds the other, and so its first address. */
export function overlap(first: string, second: string): boolean {
    const holds = (range: string, other: string): boolean => {
        const [address = ""] = other.split("/");
        return rangeList(range).check(address, nodeFamilyOf(address));
    };
    return holds(first, second) || holds(second, first);
}
