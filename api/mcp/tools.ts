import { randomUUID } from 'node:crypto';
import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type CallToolRequest,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/server';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Caller } from '../../activities/accounts/caller.ts';
import { userHashOf } from '../../activities/agents/identity.ts';
import type { Verdict } from '../../activities/executor/types.ts';
import { findPublished } from '../../activities/implementations/published.ts';
import { runPublished, toInputText } from '../../activities/implementations/run.ts';
import type { Services } from '../../activities/services.ts';
import type { JsonSchema } from '../../sdk/contracts/json-schema.ts';
import { stringifyJson, withExactNumbers } from '../../sdk/contracts/json.ts';
import { line } from '../../sdk/contracts/values.ts';
import { errorForModel, modelInput, nameTools, type NamedTool } from '../../sdk/named-tools.ts';
import { parseInput } from '../body.ts';
import { toPublicError } from '../errors.ts';

/** Who is calling, and which of the tenant's tools they asked for. */
export interface Audience {
  caller: Caller;
  tenantId: string;
  userId?: string;
  delegatedToken?: string;
  extensionKey?: string[];
  implementationId?: string[];
  readOnly?: boolean;
}

const VERSION = 'tenon/version';
const IDEMPOTENCY_KEY = 'tenon/idempotencyKey';
const callMeta = z.object({ [VERSION]: z.int32().optional(), [IDEMPOTENCY_KEY]: line(255).optional() });

// The key lists the versions that the database has just named, so an entry is never stale.
const catalogues = new LRUCache<string, Map<string, NamedTool>>({
  maxSize: 20_000,
  sizeCalculation: (tools) => tools.size + 1,
  ttl: 300_000,
});

async function findTools(services: Services, audience: Audience): Promise<Map<string, NamedTool>> {
  const published = await findPublished(services, {
    accountId: audience.caller.accountId,
    tenantId: audience.tenantId,
    extensionKeys: audience.extensionKey,
    implementationIds: audience.implementationId,
  });
  const key = published.map(({ artifactId, version }) => `${artifactId} ${version}`).join();
  const tools =
    catalogues.get(key) ??
    nameTools(published.map((found) => ({ ...found, resources: found.artifact.resources })));
  catalogues.set(key, tools);
  return tools;
}

function isOffered(audience: Audience, tool: NamedTool): boolean {
  return !audience.readOnly || tool.resource.readOnly === true;
}

/** Tenon does not check `format`. A client does, and would report a call that worked as a failure. */
function withoutFormats({ format: _format, ...schema }: JsonSchema): JsonSchema {
  const { properties, items, anyOf, additionalProperties: others } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, withoutFormats(field)]);
  return {
    ...schema,
    properties: properties && Object.fromEntries(fields),
    items: items && withoutFormats(items),
    anyOf: anyOf?.map(withoutFormats),
    additionalProperties: typeof others === 'object' ? withoutFormats(others) : others,
  };
}

/** Only an object schema: older revisions would wrap every reply to a tool that has any other. */
function outputSchemaOf({ resource: { outputSchema } }: NamedTool): Tool['outputSchema'] {
  return outputSchema.type === 'object'
    ? withExactNumbers(stringifyJson(withoutFormats(outputSchema)))
    : undefined;
}

function describe(tool: NamedTool): Tool {
  const { name: title, description, readOnly = false } = tool.resource;
  return {
    name: tool.name,
    title,
    description: description || title,
    inputSchema: withExactNumbers(stringifyJson(modelInput(tool).schema)),
    outputSchema: outputSchemaOf(tool),
    annotations: { title, readOnlyHint: readOnly, destructiveHint: !readOnly, idempotentHint: readOnly },
    _meta: { [VERSION]: tool.version },
  };
}

function failed(error: Parameters<typeof errorForModel>[0]): CallToolResult {
  return { isError: true, content: [{ type: 'text', text: stringifyJson(errorForModel(error)) }] };
}

function toToolResult(verdict: Verdict): CallToolResult {
  if (!verdict.ok) return failed(verdict.error);
  const { text } = verdict.output;
  const output = withExactNumbers<CallToolResult['structuredContent']>(text);
  return {
    content: [{ type: 'text', text: typeof output === 'string' ? output : text }],
    structuredContent: output,
  };
}

async function run(
  services: Services,
  audience: Audience,
  tool: NamedTool,
  params: CallToolRequest['params'],
): Promise<CallToolResult> {
  const { caller, tenantId, userId, delegatedToken } = audience;
  const meta = parseInput(callMeta, params._meta ?? {});
  const result = await runPublished(services, {
    accountId: caller.accountId,
    tenantId,
    implementationId: tool.implementationId,
    resource: tool.resource.key,
    version: meta[VERSION] ?? tool.version,
    input: toInputText(modelInput(tool).restore(params.arguments ?? {})),
    mode: 'run',
    idempotencyKey: meta[IDEMPOTENCY_KEY],
    userHash: userId && userHashOf(services, caller.accountId, tenantId, userId),
    delegatedToken,
  });
  return toToolResult(result.verdict);
}

/** One request's server. Its tools are looked up when asked for, since a tenant may have thousands. */
export function createToolServer(services: Services, audience: Audience): Server {
  const server = new Server({ name: 'tenon', title: 'Tenon', version: '1' }, { capabilities: { tools: {} } });
  const publicError = (error: unknown): ReturnType<typeof toPublicError> =>
    toPublicError(error, services.log, randomUUID());
  const offered = (): Promise<Map<string, NamedTool>> =>
    findTools(services, audience).catch((error: unknown) => {
      throw new ProtocolError(ProtocolErrorCode.InternalError, publicError(error).message);
    });

  server.setRequestHandler('tools/list', async () => ({
    tools: Array.from(
      (await offered()).values().filter((tool) => isOffered(audience, tool)),
      describe,
    ),
  }));
  server.setRequestHandler('tools/call', async ({ params }) => {
    const tool = (await offered()).get(params.name);
    if (!tool || !isOffered(audience, tool)) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `There is no tool "${params.name.slice(0, 200)}".`,
      );
    }
    const result = await run(services, audience, tool, params).catch((error: unknown) =>
      failed(publicError(error)),
    );
    return server.projectCallToolResult(
      result,
      tool.resource.outputSchema.type === 'object' ? { type: 'object' } : undefined,
    );
  });
  return server;
}
