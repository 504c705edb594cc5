import { exitCodes, stop } from "../exit";
import { Api } from "../kubernetes/api";
import { apply } from "./apply";
import type { Assignment } from "./description";
import { watch } from "./watcher";

const [command, argument = ""] = process.argv.slice(2);
const api = new Api(process.env.QUORATE_NAMESPACE ?? "");

// As process 1, Node would otherwise ignore the signal.
process.on("SIGTERM", () => process.exit(command === "watch" ? 0 : exitCodes.terminated));
process.on("uncaughtException", stop);

if (command === "watch") watch(api, argument);
else apply(api, JSON.parse(argument) as Assignment).then(() => process.exit(0), stop);
