// Finds the context as kubectl does.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parse, YAMLParseError } from "yaml";
import { proxyFor } from "../../agent/adapters/proxy";
import { messageOf, TerminalError } from "../../agent/core/errors";

type Users = { users?: { user?: { tokenFile?: string; token?: string } }[] } | null;

function readFile(file: string): KubeConfig {
    const config = new KubeConfig();
    try {
        const content = parse(readFileSync(file, "utf8"), {
            uniqueKeys: false,
            merge: true,
            logLevel: "error",
        }) as Users;
        if (typeof content !== "object") throw new Error("it is not a mapping in UTF-8");
        // The client library does not know `tokenFile`.
        for (const { user } of content?.users ?? []) {
            const path = user?.tokenFile && resolve(dirname(file), user.tokenFile);
            if (path && existsSync(path)) user.token = readFileSync(path, "utf8").trim();
        }
        config.loadFromString(JSON.stringify(content ?? {}));
    } catch (error) {
        // The parser's own message would quote the file, with its keys.
        const line = error instanceof YAMLParseError && error.linePos?.[0].line;
        throw new TerminalError(
            `Cannot read the kubeconfig ${file}: ${line ? `line ${line} is not YAML in UTF-8` : messageOf(error)}.`,
        );
    }
    config.makePathsAbsolute(dirname(resolve(file)));
    return config;
}

function readFiles(named: string | undefined): KubeConfig[] {
    if (named !== undefined) return [readFile(named)];
    const { KUBECONFIG: list, KUBERNETES_SERVICE_HOST: inPod } = process.env;
    const paths = list ? list.split(delimiter) : [join(homedir(), ".kube", "config")];
    const found = paths.filter((path) => existsSync(path)).map(readFile);
    if (found.length > 0) return found;
    if (!inPod)
        throw new TerminalError(
            `There is no kubeconfig at ${paths.join(" or ")}. Set KUBECONFIG, or give --kubeconfig.`,
        );
    const own = new KubeConfig();
    own.loadFromCluster();
    return [own];
}

/** A configuration of that one context. Of several files, the first to give a name wins. */
export function loadKubeconfig(flags: { kubeconfig?: string; context?: string }): KubeConfig {
    const files = readFiles(flags.kubeconfig);
    const contexts = files.flatMap((file) => file.contexts);
    const wanted = flags.context ?? files.find(({ currentContext }) => currentContext)?.currentContext;
    const context = contexts.find(({ name }) => name === wanted);
    if (!context) {
        const flaw = wanted ? `has no context "${wanted}"` : "has no current context";
        const choice =
            contexts.length > 0 ? ` Give --context one of: ${contexts.map(({ name }) => name).join(", ")}.` : "";
        throw new TerminalError(`The kubeconfig ${flaw}.${choice}`);
    }
    const cluster = files.flatMap((file) => file.clusters).find(({ name }) => name === context.cluster);
    if (!cluster || !URL.canParse(cluster.server))
        throw new TerminalError(
            `The kubeconfig gives no server URL for the cluster "${context.cluster}" of the context "${wanted}".`,
        );
    const user = files.flatMap((file) => file.users).find(({ name }) => name === context.user) ?? { name: "none" };
    const server = new URL(cluster.server);
    const config = new KubeConfig();
    config.loadFromOptions({
        clusters: [
            {
                ...cluster,
                proxyUrl: cluster.proxyUrl ?? proxyFor(server, process.env)?.href,
                // The client library demands this for plain HTTP, as that of `kubectl proxy`.
                skipTLSVerify: cluster.skipTLSVerify || server.protocol === "http:",
            },
        ],
        users: [user],
        contexts: [{ ...context, user: user.name }],
        currentContext: context.name,
    });
    return config;
}
