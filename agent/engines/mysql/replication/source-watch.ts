// A member's own connection to the source, by which it knows the lag and sees a failover there.
import type { MysqlSpec } from "../../../contract/mysql";
import type { ClusterCache } from "../../../core/cluster-cache";
import { messageOf, TerminalError } from "../../../core/errors";
import type { Login, OpenSession, Session } from "../port";
import { readSourceLogin } from "./login";
import { readSource, type SourceState, usesTls } from "./source";
import { SourceEvents } from "./source-events";

/** A connection stays with the server that it first reached, so a new one is made this often. */
const renewalMs = 10_000;

export class SourceWatch {
    /** It is kept, so that a new primary can follow while the API server is away. */
    login: Login | undefined;
    tls = true;
    /** Absent while the source does not answer. */
    state: SourceState | undefined;
    error: string | undefined;
    answeredAt: Date | undefined;
    /** What the source had when it last answered. */
    lastExecuted = "";
    readonly events = new SourceEvents();
    private session: Session | undefined;
    private renewedAtMs = -Infinity;
    private renewedFor = "";

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
    ) {}

    /** Never fails. */
    async look(): Promise<void> {
        const { context, record, spec } = this.cache;
        const source = record.replication?.source;
        if (!source) return this.end();
        // Each update reads the Secrets anew.
        const key = JSON.stringify([source, spec.revision]);
        try {
            const renews =
                !this.state || key !== this.renewedFor || context.clock.uptimeMs() - this.renewedAtMs > renewalMs;
            if (renews) {
                [this.renewedFor, this.renewedAtMs] = [key, context.clock.uptimeMs()];
                this.login = await readSourceLogin(context, source).catch((error: unknown) => {
                    if (error instanceof TerminalError || this.login?.host !== source.host) throw error;
                    return this.login;
                });
                this.session?.close();
                this.session = undefined;
            }
            const session = (this.session ??= this.openSession(this.login));
            const state = await readSource(session);
            if (renews) this.tls = await usesTls(session);
            [this.state, this.error, this.answeredAt] = [state, undefined, context.clock.now()];
            this.lastExecuted = state.executed;
            if (renews) await this.events.read(session).catch(() => undefined);
        } catch (error) {
            [this.state, this.error] = [undefined, `cannot connect: ${messageOf(error)}`];
        }
    }

    /** Runs `work` on a connection of its own. */
    async withSource<T>(work: (session: Session) => Promise<T>): Promise<T> {
        if (!this.login) throw new Error(this.error ?? "the source's login has not been read");
        const session = this.openSession(this.login);
        return work(session).finally(() => session.close());
    }

    private end(): void {
        this.session?.close();
        this.session = this.state = this.error = this.answeredAt = undefined;
        this.lastExecuted = "";
    }
}
