import { isIPv6 } from "node:net";
import { join } from "node:path";
import { mysqlAccounts, mysqlPort } from "../../../contract/mysql";
import { TerminalError } from "../../../core/errors";
import { architectureOf, type DonorStatus, explainMismatch, mayClone } from "../donors";
import { readPasswords } from "../passwords";
import { type OpenSession, unlimitedMs } from "../port";
import { literal } from "../sql";
import { dataIn, initialize, type MysqlBackupContext, withServer } from "./scratch-server";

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

/** Leaves a clone of the member at that address as the scratch server's data. */
export async function cloneFrom(
    work: MysqlBackupContext,
    openSession: OpenSession,
    address: string,
    bytes: number | undefined,
): Promise<void> {
    const { context, scratch } = work;
    await scratch.require(bytes ?? 0);
    const { replication } = await readPasswords(context, work.spec);
    const copy = join(scratch.directory, "copy");
    const clone = (host: string, port: number): Promise<void> =>
        withServer(work, openSession, async (session, discard) => {
            await session.query(`SET GLOBAL clone_valid_donor_list = ${literal(`${host}:${port}`)}`);
            const statement = `CLONE INSTANCE FROM ${literal(mysqlAccounts.replication)}@${literal(host)}:${port}
                IDENTIFIED BY ${literal(replication)} DATA DIRECTORY = ${literal(copy)} REQUIRE SSL`;
            await scratch.filledBy("cloning", () => session.query(statement, unlimitedMs));
            // The recipient's own data is deleted next, so its shutdown of some seconds is saved.
            discard();
        });
    await initialize(work);
    // CLONE takes no IPv6 address, and for 30 s after a restart DNS may give the member's name its old address.
    if (isIPv6(address)) await context.throughLoopback(address, mysqlPort, (port) => clone("127.0.0.1", port));
    else await clone(address, mysqlPort);
    context.disk.remove(dataIn(work));
    context.disk.rename(copy, dataIn(work));
}
