import { once } from "node:events";
import { connectEtcd } from "../adapters/etcd/grpc-client";
import { serveLoginRelay } from "../adapters/etcd/login-relay";
import { loginReady } from "../contract/commands";
import type { EtcdMemberCommand, EtcdSpec } from "../contract/etcd";
import { etcdEngine } from "../engines/etcd";
import { userLogin } from "../engines/etcd/user-login";
import { runMemberCommand } from "./wiring/member";

runMemberCommand<EtcdSpec, EtcdMemberCommand>(etcdEngine(connectEtcd), {
    "relay-login": {
        async run(context, [socket = "", user = ""]) {
            const { url, tls, logIn } = await userLogin(context, connectEtcd, user);
            const server = await serveLoginRelay(socket, url, tls, logIn);
            console.log(loginReady);
            await once(process.stdin.resume(), "end");
            server.close();
        },
    },
});
