import { execute } from '../../activities/executor/execute.ts';
import type { ExecutionRequest } from '../../activities/executor/types.ts';
import { newId } from '../../infra/ids.ts';
import type { Resource } from '../../sdk/contracts/artifact.ts';
import { defaultConstraints, type Constraints } from '../../sdk/contracts/extension.ts';
import { JsonText, stringifyJson } from '../../sdk/contracts/json.ts';
import { startTenon } from './stack.ts';
import { startUpstream } from './upstream.ts';

export const API = 'https://api.example.test';
export const SECRET = 'plain-secret-7f3a9c1e5b';

export interface RunOptions extends Partial<
  Pick<ExecutionRequest, 'signal' | 'previewWrites' | 'beforeWrite' | 'programId'>
> {
  input?: unknown;
  tenantId?: string;
  constraints?: Partial<Constraints>;
  resource?: Partial<Resource>;
}

/** Runs code straight through the executor, with a real sandbox and gateway and one local API. */
export async function startExecutor() {
  const upstream = await startUpstream(['api.example.test', 'other.example.test']);
  const tenon = await startTenon({ TENON_TENANT_ROUTES: upstream.routes }, ['api']);

  async function runModule(
    code: string,
    { input = {}, tenantId, constraints, resource, ...rest }: RunOptions = {},
  ) {
    const tool: Resource = {
      key: 'main',
      type: 'tool',
      name: 'Main',
      description: '',
      inputSchema: {},
      outputSchema: {},
      ...resource,
    };
    const hosts = ['api.example.test'];
    const outcome = await execute(tenon.services, {
      programId: newId('program'),
      resource: tool,
      input: new JsonText(stringifyJson(input)),
      // Time enough for a busy machine. Tests of the deadline set their own.
      constraints: { ...defaultConstraints, timeoutMs: 60_000, ...constraints },
      beforeWrite: async () => {},
      connection: {
        accountId: tenon.accountId,
        tenantId: tenantId ?? newId('tenant'),
        implementationId: 'implementation',
        shared: false,
        config: { region: 'eu' },
        secrets: { apiKey: SECRET },
        artifact: {
          format: 'tenon/v1',
          extensionKey: 'tools',
          metadata: { name: 'Test' },
          capabilities: { externalHttp: true, secrets: true, dynamicConfig: true },
          network: { allowedHosts: hosts },
          setupSchema: [
            { key: 'apiKey', label: 'Key', type: 'secret', required: true, hosts },
            { key: 'region', label: 'Region', type: 'string', required: true },
          ],
          resources: [tool],
          code,
        },
      },
      ...rest,
    });
    return outcome.ok ? { ...outcome, output: outcome.output.parse() } : outcome;
  }

  return {
    services: tenon.services,
    upstream,
    runModule,
    /** Runs the body of `async (input, ctx) => { … }`. */
    run: (body: string, options?: RunOptions) =>
      runModule(`export default async (input, ctx) => {\n${body}\n}`, options),
    async stop() {
      await tenon.stop();
      await upstream.close();
    },
  };
}
