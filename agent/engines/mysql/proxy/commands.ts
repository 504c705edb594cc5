// HAProxy's runtime API.
import type { Listener } from "../../../contract/mysql-proxy";
import type { Routes } from "./decide";

/** Sends the commands in order, and rejects if HAProxy refuses one or does not answer. */
export type RunCommands = (commands: string[]) => Promise<void>;

/** The commands that give HAProxy these routes, whatever it had. `addresses` has those `members` whose pods exist. */
export function commandsFor(
    { primary, readers, gone }: Routes,
    members: string[],
    addresses: Map<string, string>,
): string[] {
    const enable = (listener: Listener, wanted: string[]): string[] =>
        [...addresses]
            .filter(([member]) => wanted.includes(member))
            .flatMap(([member, address]) => [
                `set server ${listener}/${member} addr ${address}`,
                `set server ${listener}/${member} state ready`,
            ]);
    const disable = (listener: Listener, wanted: string[]): string[] =>
        except(wanted).map((member) => `set server ${listener}/${member} state maint`);
    const disconnect = (listener: Listener, from: string[]): string[] =>
        from.map((member) => `shutdown sessions server ${listener}/${member}`);
    const except = (wanted: string[]): string[] => members.filter((member) => !wanted.includes(member));
    const writers = primary ? [primary] : [];
    return [
        // Writers are held in between, so they never have two members. Readers are not, and so never have none.
        ...disable("writes", writers),
        ...enable("writes", writers),
        ...enable("reads", readers),
        ...disable("reads", readers),
        // Until there is a successor, a switchover may be called off or a transaction may end.
        ...disconnect("writes", primary ? except(writers) : []),
        ...disconnect(
            "reads",
            members.filter((member) => gone.includes(member) || !addresses.has(member)),
        ),
    ];
}
