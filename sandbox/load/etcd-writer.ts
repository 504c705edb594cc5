// Puts keys through a Service.
import { parse } from "protobufjs";
import { schema } from "../../agent/adapters/etcd/protobuf";
import { connectToEtcd, type EtcdTarget } from "./etcd-connection";
import { type Receipt, runWriter } from "./loop";

export type EtcdWriterConfig = EtcdTarget;

const reply = parse(`syntax = "proto3";
    message Header { uint64 cluster = 1; int64 revision = 3; }
    message Reply { Header header = 1; }`).root.lookupType("Reply");

function receiptIn(bytes: Buffer): Receipt {
    const { header } = reply.toObject(reply.decode(bytes), { longs: String }) as {
        header: Record<"cluster" | "revision", string>;
    };
    return [header.cluster, header.revision];
}

runWriter<EtcdWriterConfig>((target, { redial }) => {
    const call = connectToEtcd(target, { redial });
    const put = schema.lookupType("Put");
    return async (number, host) => {
        const request = put.encode({ key: Buffer.from(`/load/${number}`), value: Buffer.from("x") }).finish();
        return receiptIn(await call("Put", request, host));
    };
});
