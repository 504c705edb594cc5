export { connectS3 as connect } from "../adapters/stores/s3/bucket";
