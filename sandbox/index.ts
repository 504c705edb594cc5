export { sandboxEnvironment } from "./environment";
export { IMAGES } from "./images/names";
export { down, up } from "./lifecycle";
export { inNodeNetwork } from "./node/network";
export { goProgram } from "./tools/go";
