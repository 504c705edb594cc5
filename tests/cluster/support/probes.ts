// A pod on each worker that reports what it can reach. The control plane asks it, so neither kubelet nor API server is needed.
import { IMAGES, inNodeNetwork } from "../../../sandbox";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { type ClientPod, startPod } from "../../../sandbox/clients/pod";
import { findPod, type Pod } from "../../../sandbox/faults";
import { hostAndPort } from "../../../sandbox/node/addresses";
import { run } from "../../../sandbox/support/run";

export const probePort = 8080;

function server(port: number) {
    const [http, net, fs] = ["http", "net", "fs/promises"].map((name) => process.getBuiltinModule(name) as any);
    const answers = {
        name: () => process.env.HOSTNAME,
        connect: (host, port) =>
            new Promise((resolve) => {
                const socket = net.connect({ host, port, timeout: 2000 });
                for (const event of ["connect", "timeout", "error"])
                    socket.on(event, () => (resolve(event === "connect"), socket.destroy()));
            }),
        write: (text) => fs.writeFile("/data/file", text, { flush: true }).then(() => "written"),
        read: () => fs.readFile("/data/file", "utf8"),
        list: () => fs.readdir("/data"),
    };
    http.createServer(async ({ url }, response) => {
        const [, question, ...args] = url.split("/");
        response.end(String(await answers[question](...args)));
    }).listen(port);
}

export async function startProbe(kubectl: Kubectl, pod: Omit<ClientPod, "image">): Promise<Pod> {
    await startPod(kubectl, {
        ...pod,
        image: IMAGES.node,
        command: ["node", "-e", `(${server})(${probePort})`],
        readinessProbe: { tcpSocket: { port: probePort }, periodSeconds: 1 },
    });
    return findPod(kubectl.namespace, pod.name);
}

/** The answer of the probe at that address, or "silent" after 4 s without one. */
export async function ask(host: string, ...question: (string | number)[]) {
    const url = `http://${hostAndPort(host, probePort)}/${question.join("/")}`;
    const script = `fetch(process.argv[1], { signal: AbortSignal.timeout(4000) })
        .then((response) => response.text(), () => "silent")
        .then((answer) => process.stdout.write(answer, () => process.exit(0)))`;
    return run(inNodeNetwork([process.execPath, "-e", script, url]));
}

export async function connects(from: Pod, host: string, port = probePort) {
    return JSON.parse(await ask(from.addresses[0], "connect", host, port)) as boolean;
}

/** Puts a Service with all the cluster's IP families before a probe, and returns its addresses. */
export async function expose(kubectl: Kubectl, name: string): Promise<string[]> {
    const spec = { selector: { app: name }, ports: [{ port: probePort }], ipFamilyPolicy: "PreferDualStack" };
    await kubectl.apply({ apiVersion: "v1", kind: "Service", metadata: { name }, spec });
    return (await kubectl.get<any>("service", name)).spec.clusterIPs;
}
