import { installedCondaPrograms } from "./conda";

/** As in the sandbox's images, so that nothing more is downloaded. */
export const mysqlReleases = ["8.4.2", "9.6.0"];

/** The folder of a release's programs, for the host. It has zstd too, which mysqld depends on. */
export const installedMysql = (release = mysqlReleases[0]): Promise<string> =>
    installedCondaPrograms("mysqld", [`mysql-server=${release}`, `mysql-client=${release}`]);
