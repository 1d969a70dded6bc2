export { Tenon } from './tenon.ts';
export type { ConnectionOptions, RequestOptions } from './connection.ts';
export { TenonError, type Issue } from './contracts/error.ts';
export type { ErrorCode } from './contracts/error-codes.ts';
export { parseJson, stringifyJson, type Json } from './contracts/json.ts';
export type { OperationName, Output, Request } from './contracts/operations.ts';
export type { Artifact, Resource } from './contracts/artifact.ts';
export type { Contract } from './contracts/extension.ts';
export type { JsonSchema } from './contracts/json-schema.ts';
export type { HttpRequest } from './contracts/http-request.ts';
export type { ErrorDetails, ExecutionError, ExecutionResult, HttpFailure } from './contracts/execution.ts';
export { mountAgent } from './widget/mount-agent.ts';
export type { AgentWidget, AuthorizationProvider, MountAgentOptions } from './widget/options.ts';
export {
  mountToolBuilder,
  type MountToolBuilderOptions,
  type ToolBuilderWidget,
  type ToolChange,
} from './widget/mount-tool-builder.ts';
export type { ChatStrings } from './widget/strings.ts';
export {
  createHostSearchBinding,
  type HostSearchBinding,
  type HostSearchOptions,
} from './widget/host-search.ts';
export {
  createAgentClient,
  toResponseBody,
  type AgentClient,
  type AgentClientOptions,
  type Conversation,
  type FrozenTurn,
  type PreparedResponse,
  type Transport,
  type TransportRequest,
} from './agent-client.ts';
export { readResponseStream, type ResponseStream } from './response-stream.ts';
export type { Action, AgentAccess, EndUser } from './contracts/agent.ts';
export type { AgentResponse, ResponseEvent, ResponseInput, ResponseItem } from './contracts/responses.ts';
export {
  toPageContextRequest,
  type Card,
  type ConnectLink,
  type HostSearchCommand,
  type HostSearchContext,
  type LookupOutcome,
  type PageContext,
} from './contracts/turn-context.ts';
export type { Authoring, Extension } from './extension.ts';
export type { Session } from './session.ts';
export type { Draft, ImplementationSummary, Permissions, Submission } from './contracts/draft.ts';
export { createTestInput, validateTestInput } from './contracts/test-input.ts';
export type { NamedTool } from './named-tools.ts';
export type { ToolResult, ToolSet, ToolSetOptions } from './tool-set.ts';
export type { Inspection } from './contracts/operations/openapi.ts';
export type { ApplicationDeclaration } from './application/applications.ts';
export { createToolHandler, type ToolHandler, type ToolHandlerOptions } from './application/handler.ts';
export { toNodeHandler } from './application/node-handler.ts';
export { tool, type ConfiguredTool, type ToolCall, type ToolContext } from './application/tool.ts';
export type { AgentDeclaration, Applied, Change, DeclaredState } from './apply.ts';
export type { TurnOptions } from './session.ts';
export type { DocumentationSource, GenerationProgress, GenerationTurn } from './contracts/generation.ts';
export { verifyWebhook } from './verify-webhook.ts';
export type { WebhookEvent } from './contracts/webhook.ts';
