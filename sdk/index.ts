export { Tenon } from './tenon.ts';
export type { ConnectionOptions, RequestOptions } from './connection.ts';
export { TenonError, type Issue } from './contracts/error.ts';
export type { ErrorCode } from './contracts/error-codes.ts';
export { parseJson, stringifyJson, type Json } from './contracts/json.ts';
export type { OperationName, Output, Request } from './contracts/operations.ts';
export type { Artifact, Resource } from './contracts/artifact.ts';
export type { Contract } from './contracts/extension.ts';
export type { JsonSchema } from './contracts/json-schema.ts';
export type { ErrorDetails, ExecutionError, ExecutionResult, HttpFailure } from './contracts/execution.ts';
export { mountAgent } from './widget/mount-agent.ts';
export type { AgentWidget, AuthorizationProvider, MountAgentOptions } from './widget/options.ts';
export type { ChatStrings } from './widget/strings.ts';
export {
  createHostSearchBinding,
  type HostSearchBinding,
  type HostSearchOptions,
} from './widget/host-search.ts';
