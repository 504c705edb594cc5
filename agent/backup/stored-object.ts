export type Compression = "zstd" | "gzip";

/** What a manifest says of an object. */
export interface StoredObject {
    /** The object's name, in the folder of its manifest. */
    file: string;
    compression: Compression;
    /** The size and the checksum are of the object as it is stored. */
    bytes: number;
    sha256: string;
    /** The size before compression. Earlier releases did not record it. */
    plainBytes?: number;
    /** Format 1: AES-256-CTR, then HMAC-SHA256 of the result, with keys derived from the salt. */
    encryption?: { salt: string; keyCheck: string; mac: string };
    /** Format 2. The wrapped identity is repeated here, so that the loss of its file loses no backup. */
    age?: { identity: string; mac: string };
}

/** The format of the manifest that names the object. An earlier release refuses format 2, as it cannot decrypt it. */
export const formatOf = ({ age }: StoredObject): 1 | 2 => (age ? 2 : 1);
