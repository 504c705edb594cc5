import assert from "node:assert/strict";
import { type BackupSpec, backupVariable, noBackupsVariable } from "../../agent/contract/backup";
import { paths } from "../../agent/contract/paths";
import { storeMountPath } from "../../agent/contract/stores/volume";
import { EtcdCluster, MysqlCluster } from "../../components";
import { shortName } from "../../components/pods/job";
import { type DataComponent, specIn, memberPodIn, selects } from "./support/clusters";
import { assertRestricted, everyPodIn, templateOf } from "./support/pod-rules";
import { type Run, runProgram } from "./support/program";

const identity = { "eks.amazonaws.com/role-arn": "arn:backups" };
const backup = {
    s3: { bucket: "backups", credentialsSecretName: "keys", caSecretName: "ca", serviceAccountAnnotations: identity },
    encryptionSecretName: "new-key",
    schedule: "0 3 * * *",
    verify: true,
};
const restore = { volumeClaimName: "old", encryptionSecretName: "old-key", scratchClassName: "fast", backup: "latest" };

const deploy = (Component: DataComponent, args: object): Promise<Run> =>
    runProgram(() => new Component("main", { namespace: "db", ...args }));

const planIn = (pod: any): BackupSpec =>
    JSON.parse(pod.spec.containers[0].env.find(({ name }: any) => name === backupVariable).value);

for (const [Component, cluster, podCount] of [
    [EtcdCluster, "main", 5],
    [MysqlCluster, "main-mysql", 5],
] as const) {
    describe(`${Component.name} with backup and restore`, () => {
        let plain: Run, run: Run;
        before(async () => {
            plain = await deploy(Component, {});
            run = await deploy(Component, { backup, restore });
        });
        const rulesOf = (account: string): any[] => run.one("Role", `${cluster}-${account}`).inputs.rules;

        it("has pods that meet the restricted standard, and mount only volumes that they have", () => {
            assert.equal(everyPodIn(run).length, podCount);
            everyPodIn(run).forEach(assertRestricted);
            for (const { spec } of everyPodIn(run).filter((pod) => pod !== memberPodIn(run))) {
                const mounts = spec.containers[0].volumeMounts.map(({ name }: any) => name);
                assert.deepEqual(mounts.toSorted(), spec.volumes.map(({ name }: any) => name).toSorted());
            }
        });

        it("restarts no member for either", () => assert.deepEqual(memberPodIn(run), memberPodIn(plain)));

        it("keeps those pods out of its Services and its budget", () => {
            const selectors = [
                run.one("PodDisruptionBudget").inputs.spec.selector.matchLabels,
                ...[...run.all("Service"), ...run.all("ServicePatch")].map(({ inputs }) => inputs.spec.selector),
            ];
            const selected = everyPodIn(run).filter(({ metadata }) =>
                selectors.some((each) => selects(each, metadata.labels)),
            );
            assert.deepEqual(selected, [memberPodIn(run)]);
        });

        it("lets backups change only the status, their Lease and one Job, and read only objects that are named", () => {
            const rules = rulesOf("backup").filter(({ resources }) => resources.join() !== "events");
            assert.ok(rules.every(({ resourceNames }) => resourceNames.length > 0));
            const writing = rules.filter(({ verbs }) => verbs.join() !== "get").flatMap((rule) => rule.resourceNames);
            assert.deepEqual(writing, [`${cluster}-state`, `${cluster}-backup`, `${cluster}-backup-0`]);
            assert.doesNotMatch(
                JSON.stringify([rulesOf("member"), plain.all("Role").map(({ inputs }) => inputs.rules)]),
                /batch/,
            );
        });

        it("gives each store's Secrets and identity to the one account that uses them", () => {
            const held = ["member", "backup", "update"].map((account) =>
                [
                    ...rulesOf(account)
                        .flatMap(({ resourceNames = [] }) => resourceNames)
                        .filter((name) => !name.includes(cluster)),
                    ...Object.values(
                        run.one("ServiceAccount", `${cluster}-${account}`).inputs.metadata.annotations ?? {},
                    ),
                ].sort(),
            );
            assert.deepEqual(held, [[], ["arn:backups", "ca", "keys", "new-key"], ["old-key"]]);
        });

        it("backs up one at a time, and only once the store is checked and the cluster serves", () => {
            const { inputs, dependencies } = run.one("CronJob");
            const { schedule, suspend, timeZone, concurrencyPolicy } = inputs.spec;
            assert.deepEqual(
                [schedule, suspend, timeZone, concurrencyPolicy],
                ["0 3 * * *", false, "Etc/UTC", "Forbid"],
            );
            for (const job of ["check", "update"])
                assert.ok(dependencies.includes(run.one("JobPatch", `${cluster}-${job}`).urn), job);
        });

        it("restores by default the latest backup from where its own are filed", () => {
            const { cluster: filed, keep } = planIn(templateOf(run.one("CronJob").inputs));
            assert.deepEqual([filed, keep], ["db/main", 14]);
            const store = { volumeClaimName: "old", encryptionSecretName: "old-key" };
            assert.deepEqual(specIn(run).restore, { store, cluster: filed });
        });

        it("restores with the members' image and user, the store's claim and room for two copies", () => {
            const { spec } = templateOf(run.one("Job", `${cluster}-update`).inputs);
            const members = memberPodIn(run).spec;
            const mountedAt = (path: string): any => {
                const { name } = spec.containers[0].volumeMounts.find(({ mountPath }: any) => mountPath === path);
                return spec.volumes.find((volume: any) => volume.name === name);
            };
            assert.equal(spec.containers[0].image, members.containers[0].image);
            assert.equal(spec.securityContext.runAsUser, members.securityContext.runAsUser);
            assert.equal(mountedAt(storeMountPath).persistentVolumeClaim.claimName, "old");
            const { storageClassName, resources } = mountedAt(paths.scratch).ephemeral.volumeClaimTemplate.spec;
            const twice = `${(2 * specIn(run).storage.bytes) / 2 ** 30}Gi`;
            assert.deepEqual([storageClassName, resources.requests.storage], ["fast", twice]);
        });

        it("ships logs only for MySQL, with never two writers", () => {
            const shippers = run.all("Deployment").map(({ inputs: { spec } }) => [spec.replicas, spec.strategy.type]);
            assert.deepEqual(shippers, Component === MysqlCluster ? [[1, "Recreate"]] : []);
        });

        it("leaves the first backup to a Job where no logs are shipped, which runs again after a recovery", async () => {
            const pointInTime = Component === MysqlCluster ? { enabled: false } : undefined;
            const other = await deploy(Component, { backup: { ...backup, pointInTime } });
            assert.equal(planIn(templateOf(other.one("Job", `${cluster}-check`).inputs)).workloads.logShipper, "");
            const recovered = await deploy(Component, {
                backup: { ...backup, pointInTime },
                triggers: { recover: "1" },
            });
            const [starter, again] = [other, recovered].map((each) => each.one("Job", `${cluster}-base`));
            assert.ok(starter.dependencies.includes(other.one("CronJob").urn));
            assert.notDeepEqual(starter.inputs, again.inputs);
        });

        it("requests and bounds its room on the node's disk, unless its resources say otherwise", async () => {
            const roomOf = async (size: string, more = {}) => {
                const other = await deploy(Component, { storage: { size }, backup: { ...backup, ...more } });
                const [{ spec }, check] = [other.one("CronJob"), other.one("Job", `${cluster}-check`)].map(
                    ({ inputs }) => templateOf(inputs),
                );
                const { resources } = spec.containers[0];
                assert.deepEqual(check.spec.containers[0].resources, resources);
                const { emptyDir } = spec.volumes.find(({ name }: any) => name === "scratch");
                return [
                    resources.requests?.["ephemeral-storage"],
                    emptyDir?.sizeLimit,
                    resources.limits?.["ephemeral-storage"],
                ];
            };
            assert.deepEqual(await roomOf("3Gi"), ["3Gi", "7Gi", "8Gi"]);
            assert.deepEqual(await roomOf("500Gi"), ["8Gi", "1001Gi", "1002Gi"]);
            assert.deepEqual(await roomOf("3Gi", { resources: { requests: { "ephemeral-storage": "1Gi" } } }), [
                "1Gi",
                "7Gi",
                undefined,
            ]);
            assert.deepEqual(await roomOf("3Gi", { scratchClassName: "fast" }), [undefined, undefined, undefined]);
        });

        it("gives a restore no deadline, and has its pod start within timeoutSeconds", () => {
            const deadlines = [plain, run].map(
                (each) => each.one("Job", `${cluster}-update`).inputs.spec.activeDeadlineSeconds,
            );
            assert.deepEqual(deadlines, [630, undefined]);
            const start = run.one("ConfigMapPatch", `${cluster}-restore`);
            assert.equal(start.inputs.metadata.annotations["pulumi.com/timeoutSeconds"], "600");
            assert.ok(run.one("ConfigMapPatch", `${cluster}-state`).dependencies.includes(start.urn));
        });

        it("keeps one backup beside keepDays, unless keep says more", async () => {
            const { keep, keepDays } = planIn(
                templateOf((await deploy(Component, { backup: { ...backup, keepDays: 30 } })).one("CronJob").inputs),
            );
            assert.deepEqual([keep, keepDays], [1, 30]);
        });

        it("tells the update's Job when there are no backups, so that it clears their status", () => {
            const isTold = (each: Run): boolean =>
                templateOf(each.one("Job", `${cluster}-update`).inputs).spec.containers[0].env.some(
                    ({ name }: any) => name === noBackupsVariable,
                );
            assert.deepEqual([plain, run].map(isTold), [true, false]);
        });

        it("runs no update for a change of backup, and with no schedule takes one only on request", async () => {
            const pointInTime = Component === MysqlCluster ? { enabled: false } : undefined;
            const other = await deploy(Component, { backup: { volumeClaimName: "new", pointInTime } });
            const earlier = await deploy(Component, { backup });
            assert.deepEqual(...[other, earlier].map((each) => each.one("Job", `${cluster}-update`).inputs));
            assert.deepEqual([other.one("CronJob").inputs.spec.suspend, other.all("Deployment")], [true, []]);
        });
    });
}

describe("the CronJobs of the longest names", () => {
    it("fit Kubernetes' 52 characters, and stay apart", () => {
        const names = ["a".repeat(45), "a".repeat(46), "a".repeat(52), `${"a".repeat(51)}b`].map((cluster) =>
            shortName(cluster, "backup"),
        );
        assert.equal(names[0], `${"a".repeat(45)}-backup`);
        assert.deepEqual([new Set(names).size, ...names.map(({ length }) => length)], [4, 52, 52, 52, 52]);
    });
});
