// Connections that stay open and do nothing, as those of a forgotten shell, a dump or a pool do.
import { waitFor } from "../../../sandbox/support/wait";
import type { Mysql } from "./mysql";

/** Runs the statement in the member's pod, and leaves the connection idle. The result tells whether it still exists. */
export async function holdIdle(mysql: Mysql, member: string, statement: string, login = "-u quorate_agent") {
    const file = `/tmp/held-${Date.now()}`;
    const input = `echo "${statement}; SELECT CONNECTION_ID();"; sleep 900`;
    await mysql.kubectl.exec(member, [
        "sh",
        "-c",
        `( (${input}) | mysql ${login} -Nn >${file}) </dev/null >/dev/null 2>&1 &`,
    ]);
    let id = "";
    await waitFor(
        `${statement} to end`,
        20,
        async () => (id = (await mysql.kubectl.exec(member, ["cat", file])).trim()) !== "",
    );
    const where = `FROM performance_schema.processlist WHERE ID = ${id}`;
    return {
        isOpen: async () => (await mysql.on(member, `SELECT COUNT(*) ${where}`)) === "1",
        end: () => mysql.on(member, `KILL ${id}`),
    };
}

/** Options with which `mysql` logs in to its own pod as a client from elsewhere does. */
export async function loginAs(mysql: Mysql, member: string, user: string, password: string) {
    const { podIP } = (await mysql.kubectl.pod(member)).status;
    const file = `/tmp/${user}.cnf`;
    await mysql.kubectl.exec(member, ["tee", file], `[client]\nhost=${podIP}\nuser=${user}\npassword="${password}"\n`);
    return `--defaults-file=${file}`;
}
