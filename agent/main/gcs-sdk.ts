export { connectGcs as connect } from "../adapters/stores/gcs/bucket";
