// Passwords are Pulumi secrets, and reach the agent in a Secret of their own.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { passwordsSecretName } from "../../agent/contract/names";
import { Problems } from "../lib/validation/problems";
import type { Rule } from "../lib/validation/rules";
import type { ChildScope } from "../model/scope";
import { createImmutableSecret } from "./secrets";

/** A change of `rotation` generates another. */
export function generatePassword(
    { parent }: ChildScope,
    child: string,
    rotation?: pulumi.Input<string>,
): pulumi.Output<string> {
    // Letters and digits need no escaping anywhere. MySQL's replication account may have 32 at most.
    const recipe = { length: 32, special: false, keepers: rotation === undefined ? undefined : { rotation } };
    return pulumi.secret(new random.RandomPassword(`${child}-password`, recipe, { parent, protect: false }).result);
}

/** The password as a secret, checked once it is known. `subject` names the component in an error. */
export function checkedPassword(
    subject: string,
    given: pulumi.Input<string>,
    path: string,
    rule: Rule,
): pulumi.Output<string> {
    return pulumi.secret(given).apply((value) => {
        const problems = new Problems(subject);
        rule(value, path, problems);
        problems.throwIfAny();
        return value;
    });
}

/** Its new uid after a change makes the update's Job run. */
export function createPasswordsSecret(
    scope: ChildScope,
    content: Record<string, pulumi.Output<string>>,
): k8s.core.v1.Secret {
    const entries = Object.entries(content).map(([key, value]) => [key, pulumi.secret(value)] as const);
    return createImmutableSecret(scope, passwordsSecretName, Object.fromEntries(entries));
}
