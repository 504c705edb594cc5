// mysqld writes its slow and general query logs only to regular files. The sidecar prints them, and keeps them small.
import type { PodContext } from "../../core/pod-context";
import type { Session } from "./port";

/** A pass prints at most this much, so that a busy log cannot take the sidecar's time or the node's disk. */
const mostPrintedBytes = 256 * 1024;
const rotateAtBytes = 8 * 2 ** 20;

export class QueryLog {
    private offset = 0;

    constructor(
        private readonly context: Pick<PodContext, "disk" | "log">,
        private readonly kind: "slow" | "general",
        private readonly file: string,
    ) {}

    async forward(session: Session): Promise<void> {
        const { disk } = this.context;
        const rotated = `${this.file}.old`;
        if (!disk.exists(rotated)) {
            if (!disk.exists(this.file)) return;
            this.print(this.file);
            if (this.offset < rotateAtBytes) return;
            disk.rename(this.file, rotated);
        }
        // mysqld writes to the renamed file until it is told to open a new one.
        await session.query(`FLUSH LOCAL ${this.kind.toUpperCase()} LOGS`);
        this.print(rotated);
        disk.remove(rotated);
        this.offset = 0;
    }

    private print(path: string): void {
        const { disk, log } = this.context;
        const file = disk.open(path);
        try {
            if (file.size < this.offset) this.offset = 0;
            const unread = file.size - this.offset;
            const bytes = Buffer.alloc(Math.min(unread, mostPrintedBytes));
            file.read(bytes, this.offset);
            const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
            const lines = whole.toString().split("\n").slice(0, -1);
            const skips = unread > mostPrintedBytes;
            if (skips) lines.push(`# Left out ${unread - whole.length} bytes, which came too fast.`);
            if (lines.length > 0) log([`${this.kind} query log:`, ...lines].join(`\n${this.kind}: `));
            this.offset += skips ? unread : whole.length;
        } finally {
            file.close();
        }
    }
}
