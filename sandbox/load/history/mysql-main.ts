import { appends } from "./appends";
import { printHistory } from "./clients";

void printHistory(appends);
