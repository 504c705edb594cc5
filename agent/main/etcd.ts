// One bundle for every command, until the components deliver the members' and the Jobs' apart.
void (["prepare", "sidecar"].includes(process.argv[2] ?? "") ? import("./etcd-member.js") : import("./etcd-job.js"));
