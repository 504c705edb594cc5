/** The commit of the latest release, which has version 1 of every stored format. */
export const latestRelease = "e90198848adf4a1d0ab613b069dafaa453149f07";
