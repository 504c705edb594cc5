import { posix } from "node:path";
import { IMAGES } from "../images/names";
import type { Kubectl } from "./kubectl";
import { idle, removePod, startPod } from "./pod";

export interface LockserverOutputs {
    flags: Record<string, string>;
    clientSecretName: string;
}

/** Vitess's own `vtctldclient` in a pod, talking straight to a lockserver with the flags of its outputs. */
export class Vitess {
    private constructor(
        private readonly kubectl: Kubectl,
        private readonly name: string,
        private readonly flags: Record<string, string>,
    ) {}

    static async start(
        kubectl: Kubectl,
        name: string,
        { flags, clientSecretName }: LockserverOutputs,
    ): Promise<Vitess> {
        const certificate = flags["topo-etcd-tls-cert"];
        const mounts = certificate
            ? { [posix.dirname(certificate)]: { secret: { secretName: clientSecretName } } }
            : {};
        await startPod(kubectl, { name, image: IMAGES.vitess, command: idle, mounts });
        return new Vitess(kubectl, name, flags);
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
        return (JSON.parse(await this.vtctld("GetKeyspaces")) as { name: string }[]).map(({ name }) => name);
    }

    stop(): Promise<void> {
        return removePod(this.kubectl, this.name);
    }

    private vtctld(...command: string[]): Promise<string> {
        const flags = Object.entries(this.flags).map(([flag, value]) => `--${flag}=${value}`);
        return this.kubectl.exec(this.name, [
            "/vt/bin/vtctldclient",
            "--server=internal",
            "--action-timeout=30s",
            ...flags,
            ...command,
        ]);
    }
}
