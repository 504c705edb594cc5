import { mysqlPort, mysqlUrl } from "../../contract/mysql";
import type { SecretContent } from "../../core/kubernetes/secrets";

interface Connection {
    host: string;
    name: string;
    password: string;
    database: string | undefined;
    ca: string;
}

/** The content of a user's Secret. Drivers differ in how a URL asks for TLS, so `url` does not, and the other two do. */
export function connectionSecret({ host, name, password, database, ca }: Connection): SecretContent {
    const escape = encodeURIComponent;
    const url = mysqlUrl(name, password, host, database);
    return {
        type: "mysql",
        host,
        port: String(mysqlPort),
        username: name,
        password,
        database: database ?? "",
        url,
        "mysql2-url": `${url}?ssl=${escape(JSON.stringify({ ca, verifyIdentity: true }))}`,
        "jdbc-url": `jdbc:mysql://${host}:${mysqlPort}/${escape(database ?? "")}?sslMode=REQUIRED&user=${escape(name)}&password=${escape(password)}`,
        "ca.crt": ca,
    };
}
