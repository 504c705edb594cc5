export const paths = {
    /** A memory volume that the agent fills and the server reads. */
    run: "/run/quorate",
    hosts: "/run/quorate/hosts",
    /** In a Job: room for a copy of the data. */
    scratch: "/mnt/scratch",
} as const;

/** On a member's volume: the server's data directory. */
export const dataFolder = "data";

/** In `paths.run` and in the toolbox: an /etc/passwd for the containers of the server's image. */
export const passwdFile = "passwd";

/** Where a Job keeps a copy of Node, with which the agent runs inside the server's image. */
export const toolbox = {
    directory: "/opt/quorate-node",
    loader: "/opt/quorate-node/ld.so",
    node: "/opt/quorate-node/node",
} as const;
