// Three etcd members, whose peer traffic goes through relays so that the first can be cut off.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { run } from "../../../sandbox/support/run";
import { buildGoModule, goProgram } from "../../../sandbox/tools/go";
import { freePort, type Servers } from "./servers";

class Relays {
    private cut = false;
    private readonly ofFirst = new Set<Socket>();

    async add(host: string, port: number, target: number, involvesFirst: (request: string) => boolean) {
        const server = createServer({ noDelay: true }, (near) => {
            near.on("error", () => {}).once("data", (request) => {
                if (involvesFirst(String(request))) {
                    if (this.cut) return near.destroy();
                    this.ofFirst.add(near);
                }
                const far = connect({ port: target, host, noDelay: true }).on("error", () => near.destroy());
                near.on("close", () => far.destroy());
                far.write(request);
                near.pipe(far).pipe(near);
            });
        });
        await once(server.listen(port, host).unref(), "listening");
    }

    async whileCut(work: () => Promise<unknown>) {
        this.cut = true;
        for (const socket of this.ofFirst) socket.destroy();
        await work().finally(() => (this.cut = false));
    }
}

export async function startEtcd(servers: Servers) {
    await buildGoModule("etcd-3.7");
    // A client has one port for all its hosts, so each member takes a loopback address of its own.
    const hosts = ["127.0.0.1", "127.0.0.2", "127.0.0.3"];
    const [clientPort, peerPort, relayPort] = [await freePort(), await freePort(), await freePort()];
    const url = (host: string, port: number) => `http://${host}:${port}`;
    const relays = new Relays();
    // etcd's peer requests name their sender in a header.
    const fromFirst = (request: string) => request.includes(url(hosts[0], relayPort));
    const startMember = async (host: string) => {
        await relays.add(host, relayPort, peerPort, (request) => host === hosts[0] || fromFirst(request));
        const flags = {
            name: host,
            "data-dir": join(servers.folder, host),
            "listen-client-urls": url(host, clientPort),
            "advertise-client-urls": url(host, clientPort),
            "listen-peer-urls": url(host, peerPort),
            "initial-advertise-peer-urls": url(host, relayPort),
            "initial-cluster": hosts.map((member) => `${member}=${url(member, relayPort)}`).join(),
            "heartbeat-interval": 50,
            "election-timeout": 500,
        };
        await servers.start(
            goProgram("etcd-3.7", "etcd"),
            Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
            () => run([goProgram("etcd-3.7", "etcdctl"), `--endpoints=${url(host, clientPort)}`, "get", "any"]),
        );
    };
    await Promise.all(hosts.map(startMember));
    return {
        hosts,
        target: { endpoint: url(hosts[1], clientPort) },
        /** The first member still answers clients meanwhile. */
        whileFirstIsCutOff: (work: () => Promise<unknown>) => relays.whileCut(work),
    };
}
