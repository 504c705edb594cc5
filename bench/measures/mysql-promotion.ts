import { PlainMysqlServer } from "../../sandbox/clients/plain-mysql";
import { Writer } from "../../sandbox/load/writer";
import { pulumiAlone, pulumiAloneName } from "../baselines/pulumi";
import { startBystander } from "../bystander";
import { type Measure, type Rig, type Work } from "../rig";
import { benchMysql } from "./mysql-failover";

const password = "bench-password";

/** From the start of the promoting update to the first write, for a writer that tries both servers in turn. */
const promotion =
    (rig: Rig): Work<number> =>
    async (kubectl, project) => {
        const old = await PlainMysqlServer.start(kubectl, "old", ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]);
        const host = await old.expose("old");
        await old.on(`CREATE DATABASE shop; CREATE USER app IDENTIFIED BY '${password}'; GRANT ALL ON shop.* TO app;
        CREATE USER mover IDENTIFIED BY '${password}'; GRANT ALL ON *.* TO mover`);
        const stringData = { username: "mover", password };
        await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "old" }, stringData });
        const deploy = (promote: boolean): Promise<string> =>
            project
                .component("MysqlCluster", "shop", {
                    ...{
                        namespace: kubectl.namespace,
                        ...benchMysql,
                        users: { app: { databases: ["shop"], password } },
                    },
                    replicateFrom: { host, credentialsSecretName: "old", promote },
                })
                .up();
        await deploy(false);
        const target = { host, port: "3306", username: "app", password, database: "shop" };
        const manner = {
            roam: [host, `shop-mysql-master.${kubectl.namespace}.svc`],
            beside: await startBystander(kubectl),
        };
        let seconds = NaN;
        await rig.whileWriting(Writer.mysql(target, manner), async (writer) => {
            await writer.advances();
            await old.on("SET GLOBAL super_read_only = ON");
            const start = performance.now();
            await deploy(true);
            await writer.advances();
            // An acknowledgement of the source's may still have been on its way at the start.
            seconds = ((writer.acknowledgedAt.find((at) => at > start + 500) ?? NaN) - start) / 1000;
        });
        return seconds;
    };

export const mysqlPromotion: Measure = async (rig) => {
    const [whole, values] = await rig.compareApart(promotion(rig), pulumiAlone);
    const [name, baseline] = ["MySQL promotion: pulumi up to the first write", { name: pulumiAloneName, values }];
    const beyond = whole.map((seconds, run) => seconds - (values[run] ?? NaN));
    return [
        { name, unit: "s", quorate: whole, baseline },
        {
            name: "MySQL promotion: the same, beyond Pulumi's start",
            unit: "s",
            quorate: beyond,
            baseline,
            target: { most: 10 },
        },
    ];
};
