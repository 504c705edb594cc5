// The sidecar of a proxy's pod. It asks the members who is the primary, and gives HAProxy its routes.
import { ports, probePaths } from "../../../contract/ports";
import { onChange } from "../../../core/errors";
import { repeat } from "../../../core/timing";
import { commandsFor, type RunCommands } from "./commands";
import { decideRoutes, type Routes } from "./decide";
import { ProxiedMembers, type ProxyPorts } from "./members";

function describe({ primary, readers }: Routes): string {
    const writes = primary ? `writes go to ${primary}` : "there is no primary, so writes are held";
    return `${writes}, and reads ${readers.length > 0 ? `go to ${readers.join(", ")}` : "are refused"}`;
}

/** Starts its loops, which run until the process ends. `names` are those of all the members that the cluster could have. */
export function startProxySidecar(context: ProxyPorts, pod: string, names: string[], run: RunCommands): void {
    const tell = onChange(context.log);
    let routes: Routes | undefined;
    let works = false;
    let hadPrimary = false;
    const members = new ProxiedMembers(
        context,
        names,
        () => (works ? pod : ""),
        () => loop.hurry(),
    );
    // The routes are sent again each second, since a restarted HAProxy has none.
    const loop = repeat(context, "give HAProxy its routes", async () => {
        routes = decideRoutes({ answers: members.answers, before: routes });
        if (!routes) return 1000;
        try {
            await run(commandsFor(routes, names, members.addresses));
        } catch (error) {
            works = false;
            throw error;
        }
        works = true;
        hadPrimary ||= routes.primary !== undefined;
        tell(describe(routes));
        return 1000;
    });
    // A proxy stays ready while there is no primary, or its Service would refuse the connections that it is to hold.
    context.network.serveHttp(ports.probes, (url) =>
        Promise.resolve({ status: url === probePaths.alive || (works && hadPrimary) ? 200 : 503 }),
    );
}
