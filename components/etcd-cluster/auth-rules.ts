import { suggestion } from "../lib/validation/nearest";
import type { Problems } from "../lib/validation/problems";
import {
    boolean,
    childPath,
    input,
    list,
    map,
    matching,
    object,
    orEmpty,
    type Rule,
    set,
    text,
} from "../lib/validation/rules";
import { checkCopies, secretNamespacesRule } from "../workload/copy-rules";
import type { EtcdArgs, EtcdAuthArgs, EtcdRoleArgs, EtcdUserArgs } from "./args";
import { hasPassword, isAuthOn, passwordUsers, turnsCertificatesOff } from "./auth";

const principal = matching(
    /^(?!root$)[A-Za-z0-9][\w.@-]{0,63}$/,
    "Use at most 64 letters, digits and the signs . _ @ -, and not root, which is Quorate's own.",
);
const prefixes = input(list(input(text)));

/** etcd hashes passwords with bcrypt, which takes no more. */
const maxPasswordBytes = 72;

export const passwordRule: Rule = (value, path, problems) => {
    if (typeof value !== "string") return problems.say(`${path} is not a string. Put it in quotes.`);
    if (value === "") return problems.say(`${path} is empty. Give a password, or set generatePassword instead.`);
    return Buffer.byteLength(value) <= maxPasswordBytes
        ? value
        : problems.say(`${path} is over ${maxPasswordBytes} bytes, which is the most that etcd takes. Shorten it.`);
};

const user = object<EtcdUserArgs>({
    roles: set(text),
    password: input(passwordRule),
    generatePassword: boolean,
    secretNamespaces: secretNamespacesRule,
});

export const authRule = object<EtcdAuthArgs>({
    enabled: boolean,
    roles: map(principal, () => orEmpty(object<EtcdRoleArgs>({ read: prefixes, readWrite: prefixes })), 200),
    users: map(principal, () => orEmpty(user), 200),
});

/** For a component whose client cannot use a password, as `reason` says. It goes before `checkAuth`. */
export function refusePasswordsAlone(args: EtcdArgs, tlsByDefault: boolean, reason: string, problems: Problems): void {
    const argument = turnsCertificatesOff(args, tlsByDefault);
    if (argument && isAuthOn(args.auth)) problems.add(argument, false, `${reason}, so set it to true, or remove auth.`);
}

function checkRotations(args: EtcdArgs, tlsByDefault: boolean, problems: Problems): void {
    const users = new Map(Object.entries(args.auth?.users ?? {}));
    const generated = passwordUsers(args, tlsByDefault).filter((name) => users.get(name)?.password === undefined);
    for (const [name, token] of Object.entries(args.triggers?.rotatePasswords ?? {})) {
        if (generated.includes(name) || problems.concerns(childPath("auth.users", name))) continue;
        const fix =
            users.get(name)?.password !== undefined
                ? "That password is given, so change it instead."
                : `No user of that name has a generated password. ${generated.length > 0 ? suggestion(name, generated) : "Remove it."}`;
        problems.add(childPath("triggers.rotatePasswords", name), token, fix);
    }
}

export function checkAuth(args: EtcdArgs, tlsByDefault: boolean, problems: Problems): void {
    const roles = ["root", ...Object.keys(args.auth?.roles ?? {})];
    const certificatesOff = isAuthOn(args.auth) ? turnsCertificatesOff(args, tlsByDefault) : undefined;
    for (const [name, user] of Object.entries(args.auth?.users ?? {})) {
        const path = childPath("auth.users", name);
        checkCopies(`${path}.secretNamespaces`, user.secretNamespaces, args.namespace, problems);
        for (const [index, role] of (user.roles ?? []).entries()) {
            if (!roles.includes(role))
                problems.add(
                    `${path}.roles[${index}]`,
                    role,
                    `auth.roles has no such role. ${suggestion(role, roles)}`,
                );
        }
        if (user.password !== undefined && user.generatePassword)
            problems.add(`${path}.generatePassword`, true, "password is given as well. Keep one of the two.");
        const reported = [`${path}.password`, `${path}.generatePassword`];
        if (certificatesOff && !hasPassword(user) && !problems.concerns(certificatesOff, ...reported)) {
            problems.say(
                `${path} has no password, and cannot log in by certificate as ${certificatesOff} is false. Give it password or generatePassword, or set ${certificatesOff} to true.`,
            );
        }
    }
    checkRotations(args, tlsByDefault, problems);
}
