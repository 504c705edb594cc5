// The bundles give age-encryption this in place of its cipher in JavaScript, which is several times slower than OpenSSL's.
import { createCipheriv, createDecipheriv } from "node:crypto";

const [algorithm, authTagLength] = ["chacha20-poly1305", 16] as const;

export function chacha20poly1305(
    key: Uint8Array,
    nonce: Uint8Array,
): Record<"encrypt" | "decrypt", (bytes: Uint8Array) => Uint8Array> {
    return {
        encrypt(plain) {
            const cipher = createCipheriv(algorithm, key, nonce, { authTagLength });
            return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
        },
        decrypt(sealed) {
            const decipher = createDecipheriv(algorithm, key, nonce, { authTagLength });
            decipher.setAuthTag(sealed.subarray(-authTagLength));
            const plain = decipher.update(sealed.subarray(0, -authTagLength));
            // This throws unless the tag is right.
            decipher.final();
            return plain;
        },
    };
}
