import { shortChaosRun } from "./support/chaos";

shortChaosRun("mysql");
