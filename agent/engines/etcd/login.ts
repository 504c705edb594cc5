// Logs the agent in by password whenever etcd asks for a user, which it never does of a client with a certificate.
import { etcdUsers, passwordKeys } from "../../contract/etcd";
import { passwordsSecretName } from "../../contract/names";
import { messageOf } from "../../core/errors";
import type { PodContext } from "../../core/pod-context";
import type { EtcdClient, Methods } from "./port";

/** etcd answers, but the agent is not logged in. A learner and a member with no majority take no login. */
export class LoginError extends Error {}

/** etcd accepts no password that the agent has, which only a person can mend. */
export class LockedOutError extends LoginError {
    constructor(cluster: string) {
        super(
            "etcd's authentication is on, and the agent cannot log in. " +
                "The members serve, but are not updated, scaled, backed up, defragmented or rebuilt. " +
                "To mend it, run `etcdctl --user root auth disable`. " +
                `Or keep it on: declare auth in the program, run pulumi up, and add the user ${etcdUsers.agent} with the role root, ` +
                `and the password under "${passwordKeys.agent}" in the Secret ${passwordsSecretName(cluster)}.`,
        );
    }
}

export interface Login {
    name: string;
    password: string;
}

export interface AgentPasswords {
    /** The passwords to try, the likeliest first. A `Login` is another user's, as in a take-over. */
    candidates(): AsyncIterable<string | Login>;
    accepted?(password: string): void;
}

/** A token ends when it is idle, when its member restarts or its password changes, and a JWT at any change of users. */
export const needsLogin = (error: unknown): boolean =>
    /user name is empty|invalid auth token|revision of auth store is old/.test(messageOf(error));

/** The token, or undefined if etcd refuses the password. With authentication off, the token is empty. */
export async function authenticate(etcd: EtcdClient, name: string, password: string): Promise<string | undefined> {
    try {
        // A high `bcrypt-cost` on a busy node takes seconds.
        return (await etcd.call("Auth/Authenticate", { name, password }, 20_000)).token;
    } catch (error) {
        if (messageOf(error).includes("authentication is not enabled")) return "";
        if (messageOf(error).includes("authentication failed")) return undefined;
        throw error;
    }
}

/** Each password that is tried costs etcd a bcrypt comparison and a line in its log. */
const pauseMsAfter = (error: LoginError): number => (error instanceof LockedOutError ? 5000 : 1000);

export class LoggedInClient implements EtcdClient {
    private readonly etcd: EtcdClient;
    private token: string | undefined;
    private attempt: Promise<LoginError | undefined> | undefined;
    private failure: { error: LoginError; retryAt: number } | undefined;

    constructor(
        private readonly context: Pick<PodContext, "clock" | "cluster">,
        connect: (token: () => string | undefined) => EtcdClient,
        private readonly passwords: AgentPasswords,
    ) {
        this.etcd = connect(() => this.token);
    }

    call<M extends keyof Methods>(method: M, request: Methods[M][0], timeoutMs?: number): Promise<Methods[M][1]> {
        return this.loggedIn(() => this.etcd.call(method, request, timeoutMs), timeoutMs);
    }

    async *snapshot(): AsyncGenerator<Buffer> {
        try {
            yield* this.etcd.snapshot();
        } catch (error) {
            // etcd checks the user before it sends the first byte.
            if (!needsLogin(error)) throw error;
            await this.logIn();
            yield* this.etcd.snapshot();
        }
    }

    recountSpace(): Promise<void> {
        return this.loggedIn(() => this.etcd.recountSpace());
    }

    close(): void {
        this.etcd.close();
    }

    /** etcd carries out no request that it refuses for want of a login, so any may be sent again. */
    private async loggedIn<T>(send: () => Promise<T>, timeoutMs?: number): Promise<T> {
        const { token } = this;
        try {
            return await send();
        } catch (error) {
            if (!needsLogin(error)) throw error;
            if (!this.token || this.token === token) await this.logIn(timeoutMs);
            return send();
        }
    }

    /** Callers share one attempt, which goes on after their own time is up. */
    private async logIn(timeoutMs = 20_000): Promise<void> {
        const { clock } = this.context;
        if (this.failure && clock.uptimeMs() < this.failure.retryAt) throw this.failure.error;
        const attempt = (this.attempt ??= this.tryPasswords().then((error) => {
            this.failure = error && { error, retryAt: clock.uptimeMs() + pauseMsAfter(error) };
            this.attempt = undefined;
            return error;
        }));
        const error = await new Promise<LoginError | undefined>((resolve) => {
            const late = (): void => resolve(this.failure?.error ?? new LoginError("etcd has yet to answer the login"));
            const cancel = clock.setTimer(timeoutMs, late);
            void attempt.then(resolve).then(cancel);
        });
        if (error) throw error;
    }

    private async tryPasswords(): Promise<LoginError | undefined> {
        this.token = undefined;
        try {
            for await (const candidate of this.passwords.candidates()) {
                const isOwn = typeof candidate === "string";
                const { name, password } = isOwn ? { name: etcdUsers.agent, password: candidate } : candidate;
                this.token = await authenticate(this.etcd, name, password);
                if (this.token && isOwn) this.passwords.accepted?.(password);
                if (this.token !== undefined) return undefined;
            }
            return new LockedOutError(this.context.cluster);
        } catch (error) {
            return new LoginError(`the agent cannot log in for now: ${messageOf(error)}`);
        }
    }
}
