import type { MemberCommand } from "../../contract/commands";
import type { ClusterSpec } from "../../contract/spec";
import type { Engine } from "../../core/engine";
import type { PodContext } from "../../core/pod-context";
import { runInitContainer } from "../../runtime/init-container";
import { startSidecar } from "../../runtime/sidecar";
import { ownPodContext } from "./pod";
import { type Command, runCommand } from "./run";

export function runMemberCommand<S extends ClusterSpec>(engine: Engine<S>): void {
    const commands: Record<MemberCommand, Command<PodContext>> = {
        prepare: { run: (context) => runInitContainer(context, engine) },
        sidecar: { run: (context) => startSidecar(context, engine), endless: true },
    };
    runCommand(ownPodContext, commands);
}
