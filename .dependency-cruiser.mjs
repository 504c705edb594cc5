// The layout of docs/contributing.md, as rules. Imports of types count too.
import { readdirSync } from "node:fs";

const agentLayers = ["contract", "core", "tls|backup", "runtime", "engines", "adapters", "kubernetes-cluster", "main"];
const componentLayers = ["lib", "model", "pods", "features", "workload", "engines"];

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

/** A layer imports only from itself and from the layers before it. */
function layerRules(root, layers) {
    return layers.map((layer, index) =>
        forbid(
            `${root}-layers`,
            { path: `^${root}/(${layer})/` },
            { path: `^${root}/`, pathNot: `^${root}/(${layers.slice(0, index + 1).join("|")})/` },
        ),
    );
}

const engineContracts = `^agent/contract/(${readdirSync("agent/engines").join("|")})(-proxy)?\\.ts$`;

export default {
    forbidden: [
        forbid("no-cycle-between-files", {}, { circular: true }),
        { ...forbid("no-cycle-between-folders", {}, { circular: true }), scope: "folder" },
        forbid("import-resolves", {}, { couldNotResolve: true }),
        ...layerRules("agent", agentLayers),
        ...layerRules("components", componentLayers),
        forbid(
            "only-entry-points-import-adapters",
            { path: "^agent/", pathNot: "^agent/(adapters|main)/" },
            { path: "^agent/adapters/" },
        ),
        forbid(
            "only-adapters-do-io",
            { path: "^agent/[^/]+/", pathNot: "^agent/(adapters|main)/" },
            { path: "^(fs|https?|http2|child_process|dns|timers)(/|$)", dependencyTypes: ["core"] },
        ),
        forbid(
            "shared-code-knows-no-engine",
            { path: "^agent/(core|tls|backup|runtime|main/wiring)/|^components/(lib|model|pods|features|workload)/" },
            { path: `${engineContracts}|/engines/` },
        ),
        // MySQL's `discovery` is a client of etcd, and so uses its port.
        forbid(
            "engines-are-independent",
            { path: "^(agent|components)/engines/([^/]+)/" },
            { path: "^$1/engines/", pathNot: ["^$1/engines/$2/", "^agent/engines/etcd/port\\.ts$"] },
        ),
        forbid(
            "agent-imports-no-other-folder",
            { path: "^agent/" },
            { path: "^(?!agent/|node_modules/)|^node_modules/@pulumi/", dependencyTypesNot: ["core"] },
        ),
        forbid(
            "components-import-only-the-contract",
            { path: "^components/" },
            { pathNot: "^(components|agent/contract|node_modules)/", dependencyTypesNot: ["core"] },
        ),
        forbid(
            "cli-imports-no-loops-or-components",
            { path: "^cli/" },
            { path: "^(components|agent/(runtime|tls|kubernetes-cluster|main))/" },
        ),
    ],
    options: {
        doNotFollow: { path: "node_modules" },
        tsPreCompilationDeps: true,
        tsConfig: { fileName: "tsconfig.json" },
        enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["require", "node", "default", "types"] },
    },
};
