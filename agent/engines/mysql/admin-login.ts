// The administrative port, which max_connections does not limit. It speaks only TCP, where auth_socket cannot tell who
// connects, so each pod gives the agent's account a password of its own.
import { join } from "node:path";
import { mysqlAccounts, mysqlPaths, settingOf } from "../../contract/mysql";
import { paths } from "../../contract/paths";
import { type Disk, readJson } from "../../core/ports/disk";
import { adminInterface, optionFile } from "./config";
import type { Login } from "./port";

const { agent } = mysqlAccounts;
const loginFile = join(paths.run, "admin-login.json");
const clientHome = join(paths.run, "client");

/** An option file cannot depend on the user, and every other login must keep the socket and the ordinary port. */
const clientScript = `#!/bin/sh
case " $* " in
*" -u ${agent} "* | *" -u${agent} "* | *" --user"[=\\ ]"${agent} "*) export MYSQL_HOME=${clientHome} ;;
esac
exec /usr/bin/mysql "$@"
`;

/** Leaves the login for the sidecar and for the `mysql` program, and returns its password. */
export function writeAdminLogin(disk: Disk, settings: Record<string, string>, secret: string): string {
    const address = settingOf(settings, "admin_address") ?? adminInterface.admin_address;
    const port = settingOf(settings, "admin_port") ?? adminInterface.admin_port;
    // The prefix has each kind of character that a password policy may demand.
    const password = `Qa1-${secret}`;
    const host = address === "localhost" ? adminInterface.admin_address : address;
    const login: Login = { host, port: Number(port), user: agent, password };
    disk.replace(loginFile, JSON.stringify(login));
    disk.makeDirectory(clientHome);
    disk.replace(join(clientHome, "my.cnf"), optionFile({ host, port, password }, "mysql"));
    disk.overwrite(mysqlPaths.client, clientScript, 0o755);
    return password;
}

export const readAdminLogin = (disk: Disk): Login | undefined => readJson<Login>(disk, loginFile);
