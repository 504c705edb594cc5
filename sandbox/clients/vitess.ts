import { posix } from "node:path";
import { IMAGES } from "../images/names";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";
import { idle, removePod, startPod } from "./pod";

export interface LockserverOutputs {
    flags: Record<string, string>;
    clientSecretName: string;
}

const vtctldPort = 15_999;

const asArguments = (flags: Record<string, string>): string[] =>
    Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);

/** Vitess's own `vtctldclient` in a pod, which reaches a lockserver by the flags of its outputs. */
export class Vitess {
    private constructor(
        private readonly kubectl: Kubectl,
        private readonly name: string,
        private readonly flags: Record<string, string>,
        private readonly route: string[],
    ) {}

    static async start(
        kubectl: Kubectl,
        name: string,
        { flags, clientSecretName }: LockserverOutputs,
    ): Promise<Vitess> {
        const certificate = flags["topo-etcd-tls-cert"];
        if (!certificate) {
            await startPod(kubectl, { name, image: IMAGES.vitess, command: idle });
            return new Vitess(kubectl, name, flags, ["--server=internal", ...asArguments(flags)]);
        }
        // vtctldclient has no flags for a lockserver's TLS, so it goes through a vtctld that has.
        const server = ["--cell=zone1", "--port=15000", `--grpc-port=${vtctldPort}`, "--service-map=grpc-vtctld"];
        await startPod(kubectl, {
            name,
            image: IMAGES.vitess,
            command: ["/vt/bin/vtctld", ...server, ...asArguments(flags)],
            mounts: { [posix.dirname(certificate)]: { secret: { secretName: clientSecretName } } },
        });
        const vitess = new Vitess(kubectl, name, flags, [`--server=localhost:${vtctldPort}`]);
        await waitFor("vtctld to answer", 60, async () => Array.isArray(await vitess.keyspaces()));
        return vitess;
    }

    async createKeyspace(keyspace: string): Promise<void> {
        const cell = "zone1";
        if (!(await this.vtctld("GetCellInfoNames")).split("\n").includes(cell)) {
            const root = posix.join(this.flags["topo-global-root"] ?? "", "..", "local", cell);
            await this.vtctld(
                "AddCellInfo",
                `--server-address=${this.flags["topo-global-server-address"]}`,
                `--root=${root}`,
                cell,
            );
        }
        await this.vtctld("CreateKeyspace", "--force", keyspace);
    }

    async keyspaces(): Promise<string[]> {
        const found = JSON.parse(await this.vtctld("GetKeyspaces")) as { name: string }[] | null;
        return (found ?? []).map(({ name }) => name);
    }

    stop(): Promise<void> {
        return removePod(this.kubectl, this.name);
    }

    private vtctld(...command: string[]): Promise<string> {
        return this.kubectl.exec(this.name, [
            "/vt/bin/vtctldclient",
            "--action-timeout=30s",
            ...this.route,
            ...command,
        ]);
    }
}
