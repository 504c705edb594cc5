// The checks that come before a cluster copies or follows a source.
import type { MysqlSpec } from "../../../../contract/mysql";
import { addressOf, type SourceSpec } from "../../../../contract/replication";
import { TerminalError } from "../../../../core/errors";
import type { PodContext } from "../../../../core/pod-context";
import { type Login, type OpenSession, withSession } from "../../port";
import { readDeclared } from "../../provision";
import { readSourceLogin } from "../login";
import { describeObstacles, obstaclesOf, sizeLimitNote, versionObstacle } from "./obstacles";
import { readVariables, type Survey, surveySource } from "./survey";

export interface CheckedSource {
    address: string;
    login: Login;
    survey: Survey;
    notes: string[];
}

/** Fails with all that stands in the way. `copies` says whether the data is to come from the source. */
export async function checkSource(
    { context, spec, source }: { context: PodContext; spec: MysqlSpec; source: SourceSpec },
    openSession: OpenSession,
    copies: boolean,
): Promise<CheckedSource> {
    const [address, login] = [addressOf(source), await readSourceLogin(context, source)];
    const declared = (await readDeclared(context, spec)).accounts.map(({ name }) => name);
    const purpose = { spec, declared, copies };
    return withSession(
        () => openSession(login),
        async (session) => {
            const variables = await readVariables(session, login);
            const version = versionObstacle(variables.version ?? "", spec.version);
            if (version) throw new TerminalError(describeObstacles(address, [version]));
            const survey = await surveySource(session, variables);
            const obstacles = obstaclesOf(survey, purpose);
            if (obstacles.length > 0) throw new TerminalError(describeObstacles(address, obstacles));
            return {
                address,
                login,
                survey,
                notes: [sizeLimitNote(survey, purpose)].filter((note) => note !== undefined),
            };
        },
    );
}
