// The keys with which backups are encrypted.
import { hkdfSync, scryptSync } from "node:crypto";

/** scrypt is slow on purpose, so one master key is derived for all objects. */
export function masterKeyOf(passphrase: string): Buffer {
    return scryptSync(passphrase, "quorate backup", 32, { N: 2 ** 15, maxmem: 2 ** 26 });
}

/** Each object has its own salt and so its own keys, and the counter may start at zero. */
export function keysOf(
    masterKey: Buffer,
    salt: string,
): { cipher: ["aes-256-ctr", Buffer, Buffer]; mac: Buffer; check: string } {
    const derived = Buffer.from(hkdfSync("sha256", masterKey, Buffer.from(salt, "hex"), "quorate object", 72));
    return {
        cipher: ["aes-256-ctr", derived.subarray(0, 32), Buffer.alloc(16)],
        mac: derived.subarray(32, 64),
        check: derived.subarray(64).toString("hex"),
    };
}
