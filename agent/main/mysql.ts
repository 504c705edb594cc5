// One bundle for every command, until the components deliver the members' and the Jobs' apart.
void (["prepare", "sidecar"].includes(process.argv[2] ?? "") ? import("./mysql-member.js") : import("./mysql-job.js"));
