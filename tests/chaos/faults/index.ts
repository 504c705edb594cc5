import type { Fault } from "./fault";
import { networkFaults } from "./network";
import { nodeFaults } from "./nodes";
import { podFaults } from "./pods";
import { sidecarFaults } from "./sidecars";
import { updateFaults } from "./updates";
import { volumeFaults } from "./volumes";

export const faults: Fault[] = [
    ...podFaults,
    ...sidecarFaults,
    ...volumeFaults,
    ...networkFaults,
    ...nodeFaults,
    ...updateFaults,
];
