import { isIPv6 } from "node:net";

/** An IP address as it is written before a port. */
export const bracketed = (address: string): string => (isIPv6(address) ? `[${address}]` : address);
