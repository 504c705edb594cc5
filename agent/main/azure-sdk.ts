export { connectAzure as connect } from "../adapters/stores/azure/container";
