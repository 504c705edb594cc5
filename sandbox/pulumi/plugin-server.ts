import * as grpc from "@grpc/grpc-js";
import { messageOf } from "../support/wait";

const MAX_MESSAGE_BYTES = 400 * 1024 * 1024;

export function unary<Request, Response>(
    handle: (request: Request) => Response | Promise<Response>,
): grpc.handleUnaryCall<Request, Response> {
    return (call, callback) => {
        Promise.resolve(call.request)
            .then(handle)
            .then(
                (response) => callback(null, response),
                (error: unknown) => callback({ code: grpc.status.UNKNOWN, details: messageOf(error) }),
            );
    };
}

/** Serves a plugin as Pulumi expects: on loopback, with the port on stdout. Other calls answer "unimplemented". */
export function servePlugin(service: object, handlers: grpc.UntypedServiceImplementation): void {
    const server = new grpc.Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES });
    server.addService(service as grpc.ServiceDefinition, handlers);
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
        if (error) {
            throw error;
        }
        console.log(String(port));
    });

    // A Pulumi that is killed cannot stop its plugins.
    const parent = process.ppid;
    setInterval(() => {
        if (process.ppid !== parent) {
            process.exit(1);
        }
    }, 1000);
}
