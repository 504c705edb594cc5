export const CONFIG_VARIABLE = "PROGRAM_CONFIG";

/** What a program was started with. */
export const programConfig = <Config>(): Config => JSON.parse(process.env[CONFIG_VARIABLE] ?? "") as Config;
