// Where Pulumi's analyser starts when it infers the schema for other languages.
export * from "../components";
