runtime:
  name: nodejs
  options:
    # The build is what runs. index.ts is only read, for the schema.
    typescript: false
