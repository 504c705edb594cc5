import { runProgram } from "./program";

export const backup = {
    schedule: "@daily",
    verify: true,
    s3: { bucket: "bucket", endpoint: "https://s3.example.com:9000", credentialsSecretName: "s3" },
};

export const render = (Component, args: object, options?) =>
    runProgram(() => new Component("main", { namespace: "db", ...args }), options);
