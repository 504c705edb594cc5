// Connections to the cluster that is taken over, with the credentials that `takeOver` gives.
import { join } from "node:path";
import type { EtcdSpec } from "../../../contract/etcd";
import { paths } from "../../../contract/paths";
import type { TakeOverRecord, TakeOverSpec } from "../../../contract/take-over";
import { messageOf } from "../../../core/errors";
import type { PodContext } from "../../../core/pod-context";
import { readJson } from "../../../core/ports/disk";
import { authenticate, type Login, needsLogin } from "../login";
import type { ConnectEtcd, EtcdClient, Member, Status } from "../port";
import { markOld } from "./member-list";
import { type ClientTls, readClientTls, readLogins } from "./secrets";

const timeoutMs = 2000;

export interface Access {
    logins: Login[];
    tls?: ClientTls;
}

export async function readAccess({ api }: PodContext, takeOver: TakeOverSpec): Promise<Access> {
    return { logins: await readLogins(api, takeOver), tls: await readClientTls(api, takeOver) };
}

const accessFile = join(paths.run, "old-access.json");

/** For a member, which must be able to leave in a destroy that deletes the Secrets first. */
export function keepingAccess(context: PodContext): (takeOver: TakeOverSpec) => Promise<Access> {
    const { disk } = context;
    return async (takeOver) => {
        try {
            const access = await readAccess(context, takeOver);
            disk.replace(accessFile, JSON.stringify(access));
            return access;
        } catch (error) {
            return readJson<Access>(disk, accessFile) ?? Promise.reject(error as Error);
        }
    };
}

export interface Connection {
    etcd: EtcdClient;
    /** Of the member that answers, as of the last time that it was asked. */
    status: Status;
    /** Set if the agent has logged in by password. */
    token?: string;
}

export interface View extends Connection {
    /** By a linearizable read, so a majority serves. Old members are marked. */
    members: Member[];
}

export interface Target {
    spec: EtcdSpec;
    /** Absent until the checks have passed. */
    known?: Pick<TakeOverRecord, "clusterId" | "clientUrls" | "revision">;
}

export class OldCluster {
    private readonly connections = new Map<string, Connection>();
    private lastUrl: string | undefined;

    constructor(
        private readonly context: PodContext,
        private readonly connect: ConnectEtcd,
        private readonly access = (takeOver: TakeOverSpec): Promise<Access> => readAccess(context, takeOver),
    ) {}

    /** Through whichever endpoint answers. */
    async view(target: Target): Promise<View> {
        const { spec, known } = target;
        const through = async (url: string): Promise<View & { url: string }> => {
            const { etcd } = await this.open(target, url);
            const list = await this.attempt(url, etcd.call("Cluster/MemberList", { linearizable: true }, timeoutMs));
            const connection = await this.open(target, url);
            if (BigInt(connection.status.header.revision) < BigInt(known?.revision ?? 0))
                throw new Error(`${url}: it has started again without the data that the members joined`);
            return { ...connection, url, members: markOld(this.context, spec, list.members) };
        };
        const urls = [...new Set([...(spec.takeOver?.endpoints ?? []), ...(known?.clientUrls ?? [])])];
        const last =
            this.lastUrl && urls.includes(this.lastUrl)
                ? await through(this.lastUrl).catch(() => undefined)
                : undefined;
        this.lastUrl = undefined;
        const view = last ?? (await firstOf(urls.map(through)));
        this.lastUrl = view.url;
        return view;
    }

    /** A connection to that very member. One of its URLs may be a Service's, which leads to any. */
    member(target: Target, { id, clientUrls }: Member): Promise<Connection> {
        const urls = new Set([...clientUrls, ...(target.spec.takeOver?.endpoints ?? [])]);
        return firstOf(
            [...urls].map(async (url) => {
                const connection = await this.open(target, url);
                if (connection.status.header.memberId !== id) throw new Error(`${url}: it leads to another member`);
                return connection;
            }),
        );
    }

    close(): void {
        for (const url of this.connections.keys()) this.drop(url);
    }

    /** The connection to that URL, with a fresh status. */
    private async open({ spec, known }: Target, url: string): Promise<Connection> {
        const kept = this.connections.get(url);
        const { etcd, token } = kept ?? (await this.attempt(url, this.logIn(spec, url)));
        try {
            const status = await this.attempt(url, etcd.call("Maintenance/Status", {}, timeoutMs));
            const { clusterId } = status.header;
            if (known && clusterId !== known.clusterId)
                throw new Error(`${url}: it is another etcd cluster than the one that the members joined`);
            const connection = { etcd, token, status };
            // Two callers may have connected at once, and only one connection is kept.
            if (this.connections.get(url)?.etcd !== etcd) this.drop(url);
            this.connections.set(url, connection);
            return connection;
        } catch (error) {
            etcd.close();
            this.connections.delete(url);
            // A token ends when it is idle, which says nothing of the member.
            if (kept && needsLogin(error)) return this.open({ spec, known }, url);
            throw error;
        }
    }

    private async logIn({ takeOver }: EtcdSpec, url: string): Promise<Omit<Connection, "status">> {
        if (!takeOver) throw new Error("the program has no takeOver");
        const { logins, tls } = await this.access(takeOver);
        let token: string | undefined;
        const etcd = this.connect(
            url,
            () => tls,
            () => token,
        );
        try {
            // A login may take long, so it is first seen that anything answers.
            if (logins.length > 0) {
                await etcd.call("Maintenance/Status", {}, timeoutMs).catch((error: unknown) => {
                    if (!needsLogin(error)) throw error;
                });
            }
            for (const { name, password } of logins) token ??= await authenticate(etcd, name, password);
            if (logins[0] && token === undefined)
                throw new Error(`etcd refuses the password of ${logins[0].name} in takeOver.credentialsSecretName`);
            return { etcd, token: token || undefined };
        } catch (error) {
            etcd.close();
            throw error;
        }
    }

    private attempt<T>(url: string, request: Promise<T>): Promise<T> {
        return request.catch((error: unknown) => {
            this.drop(url);
            throw new Error(`${url}: ${messageOf(error)}`);
        });
    }

    private drop(url: string): void {
        this.connections.get(url)?.etcd.close();
        this.connections.delete(url);
    }
}

function firstOf<T>(attempts: Promise<T>[]): Promise<T> {
    return Promise.any(attempts).catch((error: unknown) => {
        throw new Error(messageOf(error) || "it has no client URL");
    });
}
