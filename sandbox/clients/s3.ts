import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { randomBytes } from "node:crypto";
import { createAuthority, issue } from "../../agent/adapters/signing";
import { openS3 } from "../../agent/adapters/stores/s3";
import type { S3Credentials } from "../../agent/adapters/stores/s3/keys";
import type { Store } from "../../agent/backup/store";
import { IMAGES } from "../images/names";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";
import { forwardPort, startPod } from "./pod";

const name = "s3";
const [plainPort, tlsPort] = [8333, 8443];
const [bucket, region] = ["backups", "us-east-1"];

async function startServer(kubectl: Kubectl, keys: S3Credentials): Promise<string> {
    const authority = await createAuthority();
    const hosts = [`${name}.${kubectl.namespace}.svc`];
    const plan = { secretName: name, commonName: name, hosts, lifetimeSeconds: 86_400, copies: [] };
    const leaf = await issue({ ...plan, keys: { certificate: "", key: "", authorities: "" } }, authority);
    const credentials = [{ accessKey: keys.accessKeyId, secretKey: keys.secretAccessKey }];
    const identities = [{ name: "admin", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    const stringData = { "s3.json": JSON.stringify({ identities }), "tls.crt": leaf.certificate, "tls.key": leaf.key };
    await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "s3-server" }, stringData });
    const ports = [plainPort, tlsPort].map((port) => ({ name: `port-${port}`, port }));
    await kubectl.apply({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name },
        spec: { selector: { app: name }, ports },
    });
    await startPod(kubectl, {
        name,
        image: IMAGES.seaweedfs,
        command: [
            ...["weed", "server", "-dir=/tmp", "-ip=127.0.0.1", "-ip.bind=0.0.0.0", "-master.telemetry=false"],
            ...[
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=30",
                "-volume.minFreeSpace=100MiB",
                "-master.resumeState=false",
            ],
            ...["-s3", "-s3.config=/config/s3.json", `-s3.port=${plainPort}`, `-s3.port.https=${tlsPort}`],
            ...["-s3.cert.file=/config/tls.crt", "-s3.key.file=/config/tls.key"],
        ],
        mounts: { "/config": { secret: { secretName: "s3-server" } } },
    });
    await waitFor(
        "the S3 server to listen",
        90,
        async () => (await kubectl.exec(name, ["busybox", "nc", "127.0.0.1", String(plainPort)], "")) === "",
    );
    return authority.certificate;
}

export async function createBucket(endpoint: string, keys: S3Credentials): Promise<void> {
    const client = new S3Client({
        endpoint,
        region,
        credentials: { ...keys },
        defaultsMode: "standard",
        maxAttempts: 8,
    });
    await client.send(new CreateBucketCommand({ Bucket: bucket })).finally(() => client.destroy());
}

/** A real S3 server in a pod, with one bucket, a private CA, and a port on the host's loopback. */
export class S3Server {
    readonly store: Store;

    private constructor(
        private readonly kubectl: Kubectl,
        readonly keys: S3Credentials,
        private readonly ca: string,
        readonly loopback: string,
        readonly stop: () => void,
    ) {
        const options = { bucket, prefix: "", endpoint: loopback, region, keys };
        this.store = openS3(options, { ca: undefined, retries: { limitMs: 30_000 } });
    }

    static async start(kubectl: Kubectl): Promise<S3Server> {
        const keys = { accessKeyId: "sandbox", secretAccessKey: randomBytes(16).toString("hex") };
        const ca = await startServer(kubectl, keys);
        const { url, stop } = await forwardPort(kubectl, name, plainPort);
        const server = new S3Server(kubectl, keys, ca, url, stop);
        await createBucket(server.loopback, keys);
        await server.store.put("first", [Buffer.from("makes the bucket's volumes")]);
        return server;
    }

    /** Puts the Secrets in a namespace, and returns the `s3` argument for a cluster there. */
    async argumentFor(
        kubectl: Kubectl,
    ): Promise<Record<"bucket" | "endpoint" | "credentialsSecretName" | "caSecretName", string>> {
        const stringData = {
            AWS_ACCESS_KEY_ID: this.keys.accessKeyId,
            AWS_SECRET_ACCESS_KEY: this.keys.secretAccessKey,
            "ca.crt": this.ca,
        };
        await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData });
        const endpoint = `https://${name}.${this.kubectl.namespace}.svc:${tlsPort}`;
        return { bucket, endpoint, credentialsSecretName: name, caSecretName: name };
    }
}
