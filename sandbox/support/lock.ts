import { createServer, type Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { report } from "./progress";

// An abstract socket is a lock that the kernel releases however its holder ends.
function tryLock(name: string): Promise<Server | undefined> {
    return new Promise((resolve, reject) => {
        const server = createServer();
        server.on("error", (error: NodeJS.ErrnoException) =>
            error.code === "EADDRINUSE" ? resolve(undefined) : reject(error),
        );
        server.listen(`\0${name}`, () => resolve(server));
    });
}

export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
    let lock = await tryLock(name);
    for (let attempt = 1; lock === undefined; attempt++) {
        if (attempt === 10) report("waiting for another `up`, `down` or build to finish");
        await sleep(200);
        lock = await tryLock(name);
    }
    try {
        return await work();
    } finally {
        lock.close();
    }
}
