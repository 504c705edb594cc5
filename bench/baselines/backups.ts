// Backups and restores as a shell script would make them, with the stock programs and no encryption.
import { join } from "node:path";
import { type MysqlPasswords, passwordsKey } from "../../agent/contract/mysql";
import { plugins } from "../../agent/engines/mysql/config";
import { inNodeNetwork } from "../../sandbox";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import type { S3Server } from "../../sandbox/clients/s3";
import { run } from "../../sandbox/support/run";
import { installedMysql } from "../../sandbox/tools/mysql";
import { secondsOf } from "../rig";

export interface Place {
    kubectl: Kubectl;
    s3: S3Server;
    /** An empty directory on the nodes' disk. */
    directory: string;
}

/** Runs the script in the nodes' network, where `s3` is curl with the store's credentials, and `$bucket` its URL. */
export async function withCurl({
    kubectl,
    s3,
    directory,
}: Place): Promise<(script: string, env?: object) => Promise<string>> {
    const { endpoint, bucket } = await s3.argumentFor(kubectl);
    const curl = `s3() { curl --fail-with-body --silent --insecure --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 \\
        --config <(echo "user = $keys") -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@"; }`;
    const own = { bucket: `${endpoint}/${bucket}`, keys: `${s3.keys.accessKeyId}:${s3.keys.secretAccessKey}` };
    return (script, env) =>
        run(inNodeNetwork(["bash", "-e", "-o", "pipefail", "-c", `${curl}\n${script}`]), {
            cwd: directory,
            env: { ...own, ...env },
        });
}

const serverFunctions = `
    server=("$programs/mysqld" --no-defaults --user=root --datadir="$PWD/data" --log-error="$PWD/error.log"
        --character-set-server=utf8mb4 --collation-server="$collation")
    trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
    sql() { "$programs/mysql" --no-defaults --socket=data/mysqld.sock -u root "$@"; }
    start() {
        "\${server[@]}" --skip-networking --mysqlx=OFF --socket=mysqld.sock "$@" &
        for _ in $(seq 1200); do sql -e 'DO 1' 2>/dev/null && return; sleep 0.05; done
        return 1
    }`;

/** The seconds of each, for the member `db-mysql-0`. */
export async function plainMysql(place: Place): Promise<{ backup: number; restore: number }> {
    const { kubectl, directory } = place;
    const shell = await withCurl(place);
    const { root } = JSON.parse((await kubectl.secret("db-mysql-passwords"))[passwordsKey] ?? "") as MysqlPasswords;
    const donor = await kubectl.run(["get", "pod", "db-mysql-0", "-o", "jsonpath={.status.podIP}"]);
    const collation = await kubectl.exec(
        "db-mysql-0",
        ["mysql", "-u", "quorate_agent", "-N"],
        "SELECT @@collation_server",
    );
    const env = {
        collation: collation.trim(),
        programs: await installedMysql(),
        plugins,
        donor,
        root,
        copy: join(directory, "copy"),
    };
    const timed = async (script: string): Promise<number> => {
        const seconds = await secondsOf(() => shell(`${serverFunctions}\n${script}`, env));
        await shell("rm -rf data copy");
        return seconds;
    };
    const backup = await timed(`"\${server[@]}" --initialize-insecure
        start --plugin-load-add="$plugins"
        sql <<<"SET GLOBAL clone_valid_donor_list = '$donor:3306';
            CLONE INSTANCE FROM root@'$donor':3306 IDENTIFIED BY '$root' DATA DIRECTORY = '$copy' REQUIRE SSL; SHUTDOWN"
        tar -c -C copy . | "$programs/zstd" -1 | s3 -T - "$bucket/plain.tar.zst"
        wait`);
    const restore = await timed(`mkdir data
        s3 "$bucket/plain.tar.zst" | "$programs/zstd" -d | tar -x -C data
        sync data/* data/*/*
        start --skip-grant-tables --gtid-mode=ON --enforce-gtid-consistency=ON
        sql -e SHUTDOWN
        wait`);
    return { backup, restore };
}
