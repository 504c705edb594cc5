import { isIPv6 } from "node:net";
import { join } from "node:path";
import { mysqlAccounts, mysqlPort } from "../../../contract/mysql";
import { TerminalError } from "../../../core/errors";
import { architectureOf, type DonorStatus, explainMismatch, mayClone } from "../donors";
import { readPasswords } from "../passwords";
import { type Login, type OpenSession, unlimitedMs } from "../port";
import { literal } from "../sql";
import { dataIn, initialize, type MysqlBackupContext, type MysqlScratch, withServer } from "./scratch-server";

export async function clonableMembers<M extends { report: DonorStatus }>(
    { context }: MysqlBackupContext,
    members: M[],
): Promise<M[]> {
    const version = await context.startProgram("mysqld", ["--no-defaults", "--version"]).ended;
    const own = architectureOf(/ for \S+ on (\S+)/.exec(version)?.[1]);
    const clonable = members.filter(({ report }) => mayClone(own, report));
    if (clonable.length > 0 || members.length === 0) return clonable;
    const donors = members.map(({ report }) => report);
    throw new TerminalError(explainMismatch(own, donors));
}

/** Leaves a clone of that server as the scratch server's data. */
export async function cloneServer(
    work: MysqlScratch,
    openSession: OpenSession,
    { host: donor, port: donorPort, user, password, ca, mayLackTls }: Login,
    bytes: number | undefined,
): Promise<void> {
    const { context, scratch } = work;
    await scratch.require(bytes ?? 0);
    const [copy, caFile] = [join(scratch.directory, "copy"), join(scratch.directory, "donor-ca.pem")];
    if (ca) context.disk.replace(caFile, ca);
    // A donor refuses a recipient that lacks one of its plugins, and a stock server has the X plugin on.
    const withX = { mysqlx: "ON", mysqlx_bind_address: "127.0.0.1", mysqlx_socket: join(scratch.directory, "x.sock") };
    const options = { ...(ca && { clone_ssl_ca: caFile }), ...(user !== mysqlAccounts.replication && withX) };
    const clone = (host: string, port: number): Promise<void> =>
        withServer(
            work,
            openSession,
            async (session, discard) => {
                await session.query(`SET GLOBAL clone_valid_donor_list = ${literal(`${host}:${port}`)}`);
                const statement = `CLONE INSTANCE FROM ${literal(user)}@${literal(host)}:${port}
                IDENTIFIED BY ${literal(password)} DATA DIRECTORY = ${literal(copy)} ${mayLackTls ? "" : "REQUIRE SSL"}`;
                await scratch.filledBy("cloning", () => session.query(statement, unlimitedMs));
                // The recipient's own data is deleted next, so its shutdown of some seconds is saved.
                discard();
            },
            options,
        );
    await initialize(work);
    // CLONE takes no IPv6 address.
    if (isIPv6(donor)) await context.throughLoopback(donor, donorPort, (port) => clone("127.0.0.1", port));
    else await clone(donor, donorPort);
    context.disk.remove(dataIn(work));
    context.disk.rename(copy, dataIn(work));
}

/** The same for a member, by its address: for 30 s after a restart, DNS may give its name the old one. */
export async function cloneFrom(
    work: MysqlBackupContext,
    openSession: OpenSession,
    address: string,
    bytes: number | undefined,
): Promise<void> {
    const { replication: password } = await readPasswords(work.context, work.spec);
    await cloneServer(
        work,
        openSession,
        { host: address, port: mysqlPort, user: mysqlAccounts.replication, password },
        bytes,
    );
}
