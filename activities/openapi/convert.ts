import type { Access, SetupField } from '../../sdk/contracts/access.ts';
import { ARTIFACT_FORMAT, type Artifact } from '../../sdk/contracts/artifact.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { AuthOptions, ImportReport } from '../../sdk/contracts/operations/openapi.ts';
import { writeCode, type PlacedTool } from './code.ts';
import { findConnectionTest } from './connection-test.ts';
import type { Description } from './description.ts';
import { nodeOf, textOf, Unconvertible } from './nodes.ts';
import { listOperations, selectOperations, type ApiOperation } from './operations.ts';
import { plainText } from './prose.ts';
import { chooseWays, Security, type Requirement, type Scheme } from './security.ts';
import { Servers, type Server } from './servers.ts';
import { toSignIn, type SignIn, type SignInContext } from './sign-in.ts';
import { ToolReader, type Tool } from './tool.ts';

export interface ConvertOptions {
  extensionKey: string;
  /** Ids of operations. All if omitted. */
  operations?: string[];
  baseUrl?: string;
  name?: string;
  auth?: AuthOptions;
  shared?: boolean;
  maxResources?: number;
}

export interface Conversion extends ImportReport {
  artifact: Artifact;
  tools: PlacedTool[];
}

type ServedTool = Tool & { server: Server };

/** How many operations that were not chosen are looked at for a connection test. */
const SPARE_READS = 40;

function readTools(
  operations: ApiOperation[],
  read: (operation: ApiOperation) => ServedTool,
  most = Infinity,
): { tools: ServedTool[]; skipped: ImportReport['skipped'] } {
  const tools: ServedTool[] = [];
  const skipped: ImportReport['skipped'] = [];
  for (const operation of operations) {
    try {
      tools.push(read(operation));
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      const { id, method, path } = operation;
      skipped.push({ id, method, path, reason: plainText(error.message, 500) });
    }
    if (tools.length > most) {
      throw new TenonError(
        'LIMIT_EXCEEDED',
        `${operations.length} operations are more than this extension's maxResources, ${most}. Choose fewer with "operations", or raise the limit with set-limits.`,
      );
    }
  }
  return { tools, skipped };
}

function nothingImported(skipped: ImportReport['skipped']): TenonError {
  const [first] = skipped;
  if (!first) return new TenonError('INVALID_DESCRIPTION', 'The description has no operations.');
  const issues = skipped.map(({ id, reason }) => ({ path: id, code: 'skipped', message: reason }));
  return new TenonError('INVALID_DESCRIPTION', `No operation can be imported. ${first.id}: ${first.reason}`, {
    issues,
  });
}

function signInsOf(tools: ServedTool[], ways: Requirement[], context: SignInContext): Map<Scheme, SignIn> {
  const uses = tools.flatMap((tool, index) =>
    Array.from(ways[index]!, ([scheme, scopes]) => ({ tool, scheme, scopes })),
  );
  const entries = Array.from(
    Map.groupBy(uses, ({ scheme }) => scheme),
    ([scheme, group]) => {
      const use = {
        scheme,
        servers: group.map(({ tool }) => tool.server),
        scopes: [...new Set(group.flatMap(({ scopes }) => scopes))],
        required: group.some(({ tool }) => tool.ways.every((way) => way.size > 0)),
      };
      return [scheme, toSignIn(use, context)] as const;
    },
  );
  return new Map(entries);
}

function hostFieldsOf(tools: ServedTool[]): SetupField[] {
  const byKey = new Map(
    tools.flatMap(({ server: { field, host } }) => (field ? [[field.key, { ...field, host }]] : [])),
  );
  return Array.from(byKey.values(), ({ key, description, host }) => ({
    key,
    label: key.replace(/[_-]+/g, ' ').replace(/^./, (first) => first.toUpperCase()),
    description: `The {${key}} in ${host}. ${description}`.trim(),
    type: 'string',
    required: true,
  }));
}

function accessOf(tools: ServedTool[], hostFields: SetupField[], signIns: SignIn[]): Access {
  const fields = signIns.flatMap((signIn) => signIn.fields);
  const credentialHosts = fields.flatMap((field) => ('hosts' in field ? field.hosts : []));
  const tokenExchanges = signIns.flatMap((signIn) => signIn.exchange ?? []);
  const oauth = signIns.flatMap((signIn) => signIn.oauth ?? []);
  return {
    network: { allowedHosts: [...new Set([...tools.map(({ server }) => server.host), ...credentialHosts])] },
    setupSchema: [...hostFields, ...fields],
    ...(tokenExchanges.length > 0 && { tokenExchanges }),
    ...(oauth.length > 0 && { oauth }),
  };
}

function notesOf(tools: PlacedTool[]): ImportReport['notes'] {
  const notes = tools.flatMap(({ notes: own, server, signIns, resource }) => {
    const upgraded = server.upgraded
      ? [`The file gives plain HTTP for ${server.host}; Tenon uses HTTPS.`]
      : [];
    const all = [...own, ...upgraded, ...signIns.flatMap(({ note }) => note ?? [])];
    return all.map((message) => ({ message, key: resource.key }));
  });
  return Array.from(
    Map.groupBy(notes, ({ message }) => message),
    ([message, group]) => ({
      message: plainText(message, 500),
      operations: group.map(({ key }) => key),
    }),
  );
}

/** Reads that were not chosen, and that the artifact's hosts and credentials would allow. */
function spareReads(candidates: ServedTool[], signIns: Map<Scheme, SignIn>): PlacedTool[] {
  return candidates.flatMap((tool) => {
    const isAllowed = (scheme: Scheme): boolean => {
      const field = signIns.get(scheme)?.fields[0];
      return (
        !!field && 'hosts' in field && field.usage === 'request' && field.hosts.includes(tool.server.host)
      );
    };
    const way = tool.ways.find((offered) => offered.size > 0 && offered.keys().every(isAllowed));
    return way ? [{ ...tool, signIns: Array.from(way.keys(), (scheme) => signIns.get(scheme)!) }] : [];
  });
}

/** Turns operations into an ordinary artifact. Throws when none can be, or when there are too many. */
export function convertDescription(description: Description, options: ConvertOptions): Conversion {
  const operations = listOperations(description);
  const servers = new Servers(description, options.baseUrl);
  const reader = new ToolReader(description, new Security(description, operations, options.auth));
  const read = (operation: ApiOperation): ServedTool => ({
    ...reader.read(operation),
    server: servers.of(operation),
  });
  const { tools: served, skipped } = readTools(
    selectOperations(operations, options.operations),
    read,
    options.maxResources,
  );
  if (served.length === 0) throw nothingImported(skipped);

  const info = nodeOf(description.root.info);
  const title = plainText(info.title, 200) || served[0]!.server.host;
  const hostFields = hostFieldsOf(served);
  const ways = chooseWays(
    served.map((tool) => tool.ways),
    options.auth?.scheme,
  );
  const signIns = signInsOf(served, ways, {
    ...options.auth,
    shared: options.shared,
    title,
    taken: new Set(hostFields.map(({ key }) => key)),
    awsService: textOf(info['x-serviceName']),
  });
  const tools = served.map((tool, index) => ({
    ...tool,
    signIns: Array.from(ways[index]!.keys(), (scheme) => signIns.get(scheme)!),
  }));
  const plainReads = operations.filter(({ method, path }) => method === 'GET' && !path.includes('{'));
  const connectionTest =
    findConnectionTest(tools) ??
    findConnectionTest(spareReads(readTools(plainReads.slice(0, SPARE_READS), read).tools, signIns));

  const access = accessOf(served, hostFields, [...signIns.values()]);
  const summary = plainText(info.description, 500);
  const artifact: Artifact = {
    format: ARTIFACT_FORMAT,
    extensionKey: options.extensionKey,
    metadata: {
      name: options.name ?? title,
      ...(summary && { description: summary }),
    },
    capabilities: {
      externalHttp: true,
      multipleTools: tools.length > 1,
      secrets: access.setupSchema!.some((field) => 'hosts' in field),
      dynamicConfig: access.setupSchema!.some((field) => !('hosts' in field)),
    },
    ...access,
    resources: tools.map(({ resource }) => resource),
    code: writeCode(tools),
    implementationPlan: { connectionTest },
  };
  return { artifact, tools, skipped, notes: notesOf(tools) };
}
