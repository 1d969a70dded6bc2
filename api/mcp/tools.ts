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
import { findPublished, type Published } from '../../activities/implementations/published.ts';
import { runPublished, toInputText } from '../../activities/implementations/run.ts';
import type { Services } from '../../activities/services.ts';
import { stringifyJson, withExactNumbers } from '../../sdk/contracts/json.ts';
import { line } from '../../sdk/contracts/values.ts';
import { errorForModel, modelInput, nameTools, type NamedTool } from '../../sdk/named-tools.ts';
import { parseInput } from '../body.ts';
import { toPublicError } from '../errors.ts';
import { afterRedaction, mayKnowSecrets } from './output-schema.ts';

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

type OfferedTool = NamedTool & { knowsSecrets: boolean };
type Catalogue = Map<string, OfferedTool>;

const VERSION = 'tenon/version';
const IDEMPOTENCY_KEY = 'tenon/idempotencyKey';
const callMeta = z.object({ [VERSION]: z.int32().optional(), [IDEMPOTENCY_KEY]: line(255).optional() });

// The key lists the versions that the database has just named, so an entry is never stale.
const catalogues = new LRUCache<string, Catalogue>({
  maxSize: 20_000,
  sizeCalculation: (tools) => tools.size + 1,
  ttl: 300_000,
});

function toCatalogue(published: Published[]): Catalogue {
  const withSecrets = new Set(
    published.filter(({ artifact }) => mayKnowSecrets(artifact)).map(({ id }) => id),
  );
  const tools = nameTools(published.map((found) => ({ ...found, resources: found.artifact.resources })));
  return new Map(
    tools
      .values()
      .map((tool) => [tool.name, { ...tool, knowsSecrets: withSecrets.has(tool.implementationId) }]),
  );
}

async function findTools(services: Services, audience: Audience): Promise<Catalogue> {
  const published = await findPublished(services, {
    accountId: audience.caller.accountId,
    tenantId: audience.tenantId,
    extensionKeys: audience.extensionKey,
    implementationIds: audience.implementationId,
  });
  const key = published.map(({ artifactId, version }) => `${artifactId} ${version}`).join();
  const tools = catalogues.get(key) ?? toCatalogue(published);
  catalogues.set(key, tools);
  return tools;
}

function isOffered(audience: Audience, tool: NamedTool): boolean {
  return !audience.readOnly || tool.resource.readOnly === true;
}

/** Only an object schema: older revisions would wrap every reply to a tool that has any other. */
function outputSchemaOf({ resource: { outputSchema }, knowsSecrets }: OfferedTool): Tool['outputSchema'] {
  return outputSchema.type === 'object'
    ? withExactNumbers(stringifyJson(afterRedaction(outputSchema, knowsSecrets)))
    : undefined;
}

function describe(tool: OfferedTool): Tool {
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
  signal?: AbortSignal,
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
    // With a key, the caller can come back for the result, which is worth more than a write stopped half way.
    signal: meta[IDEMPOTENCY_KEY] === undefined ? signal : undefined,
  });
  return toToolResult(result.verdict);
}

/** One request's server. Its tools are looked up when asked for, since a tenant may have thousands. */
export function createToolServer(services: Services, audience: Audience, era: 'modern' | 'legacy'): Server {
  const server = new Server({ name: 'tenon', title: 'Tenon', version: '1' }, { capabilities: { tools: {} } });
  const publicError = (error: unknown): ReturnType<typeof toPublicError> =>
    toPublicError(error, services.log, randomUUID());
  const offered = (): Promise<Catalogue> =>
    findTools(services, audience).catch((error: unknown) => {
      throw new ProtocolError(ProtocolErrorCode.InternalError, publicError(error).message);
    });

  server.setRequestHandler('tools/list', async ({ params }) => {
    if (params?.cursor)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'The list has one page, and takes no cursor.');
    const tools = (await offered()).values().filter((tool) => isOffered(audience, tool));
    return { tools: Array.from(tools, describe) };
  });
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const tool = (await offered()).get(params.name);
    if (!tool || !isOffered(audience, tool)) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `There is no tool "${params.name.slice(0, 200)}".`,
      );
    }
    // Since 2026-07-28 a closed connection cancels its call. Earlier revisions say that it should not.
    const signal = era === 'modern' ? mcpReq.signal : undefined;
    const result = await run(services, audience, tool, params, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      return failed(publicError(error));
    });
    return server.projectCallToolResult(
      result,
      tool.resource.outputSchema.type === 'object' ? { type: 'object' } : undefined,
    );
  });
  return server;
}
