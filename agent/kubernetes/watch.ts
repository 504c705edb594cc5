import { createInterface } from "node:readline";
import { sleep } from "../timing";
import type { Api, Kind, Kinds } from "./api";

const watchSeconds = 300;

/** A local copy of one object. It keeps its last value while the API server is away. */
export class Watched<K extends Kind> {
    value: Kinds[K] | undefined;
    /** False while changes may be passing unseen. */
    live = false;

    constructor(
        private readonly api: Api,
        private readonly kind: K,
        private readonly name: string,
        private readonly changed: () => void,
    ) {
        void this.follow();
    }

    private async follow(): Promise<never> {
        for (;;) {
            try {
                await this.stream();
            } catch {
                this.set(this.value, false);
                await sleep(1000);
            }
        }
    }

    private async stream(): Promise<void> {
        // A watch says nothing of an object that was deleted before it began.
        this.set(await this.api.find(this.kind, this.name), true);
        const response = await this.api.watch(this.kind, this.name, watchSeconds);
        response.socket.setKeepAlive(true, 5000);
        for await (const line of createInterface({ input: response })) {
            const event = JSON.parse(line) as { type: string; object: Kinds[K] };
            if (event.type === "ERROR") throw new Error("the watch expired");
            this.set(event.type === "DELETED" ? undefined : event.object, true);
        }
    }

    private set(value: Kinds[K] | undefined, live: boolean): void {
        // Half of an object's size, and of no use here.
        delete value?.metadata?.managedFields;
        this.value = value;
        this.live = live;
        this.changed();
    }
}
