name: quorate
description: Example deployments of Quorate's components, one per stack
runtime:
  name: nodejs
  options:
    tsconfig: ../tsconfig.json
main: stacks/index.ts
stackConfigDir: stacks
