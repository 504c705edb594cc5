import { randomUUID } from "node:crypto";
import { systemClock } from "../../../agent/adapters/clock";
import { localDisk } from "../../../agent/adapters/disk";
import { x509Pki } from "../../../agent/adapters/pki";
import * as signing from "../../../agent/adapters/signing";

/** The real ports that need no pod. The signing library is loaded at once, as ts-node cannot follow a lazy import. */
export const localPorts = {
    clock: systemClock,
    disk: localDisk,
    pki: { ...x509Pki, ...signing },
    randomUuid: randomUUID,
};
