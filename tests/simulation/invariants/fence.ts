// That the window in which a shrunken MySQL group takes writes closes with the first pass that sees it.
import type { ClusterRecord } from "../../../agent/core/record";
import type { Server, ViewEntry } from "../mysql/group";
import type { World } from "../model/world";
import { isMost, votersIn } from "./data";
import { Violation } from "./violation";

/** Follows the statements of one sidecar's reconcile loop. */
export class FenceCheck {
    /** Set while the loop's last observation showed an open server with a minority of the recorded members. */
    private minority: { server: Server; detail: string; fenced: boolean } | undefined;

    constructor(private readonly world: World) {}

    /** `record` is the newest that the sidecar had when it asked. */
    observed(server: Server, view: ViewEntry[], record: ClusterRecord | undefined): void {
        if (this.minority?.server === server && !this.minority.fenced && server.writable) this.fail();
        this.minority = undefined;
        if (!server.open || view.some(({ state }) => state === "UNREACHABLE")) return;
        const voters = votersIn(this.world, record);
        const present = voters.filter((voter) => view.some((entry) => entry.server.node === voter));
        if (isMost(present.length, voters.length)) return;
        const detail = `${server.node.name} is writable with ${present.length} of ${voters.length}.`;
        this.minority = { server, detail, fenced: !server.writable };
    }

    madeWritable(): void {
        if (this.minority) this.fail();
    }

    private fail(): never {
        throw new Violation("a minority accepts no write", this.minority!.detail);
    }
}
