import { mysql } from "./engines";
import { describeEngine } from "./suite";

describeEngine(mysql, 200);
