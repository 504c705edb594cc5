import { join } from "node:path";
import { writePasswd } from "../../adapters/passwd";
import type { MemberCommand } from "../../contract/commands";
import { passwdFile, paths } from "../../contract/paths";
import type { ClusterSpec } from "../../contract/spec";
import type { Engine } from "../../core/engine";
import type { PodContext } from "../../core/pod-context";
import { runInitContainer } from "../../runtime/init-container";
import { startSidecar } from "../../runtime/sidecar";
import { ownPodContext } from "./pod";
import { type Command, runCommand } from "./run";

export function runMemberCommand<S extends ClusterSpec, Own extends string = never>(
    engine: Engine<S>,
    own?: Record<Own, Command<PodContext>>,
): void {
    const commands: Record<MemberCommand, Command<PodContext>> = {
        prepare: {
            run(context) {
                writePasswd(join(paths.run, passwdFile), engine.name);
                return runInitContainer(context, engine);
            },
        },
        sidecar: { run: (context) => startSidecar(context, engine), endless: true },
    };
    runCommand(ownPodContext, { ...commands, ...own });
}
