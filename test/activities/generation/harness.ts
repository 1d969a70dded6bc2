import {
  exampleDocumentation,
  examplePlan,
  exampleRequest,
} from '../../../activities/generation/prompts/examples.ts';
import { generationScript, json, stageOf } from '../../support/generation.ts';
import { startModelServer } from '../../support/model-server.ts';
import { startTenon } from '../../support/stack.ts';
import { everyCapability } from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';

export const DOCS = 'https://docs.harbor.example';
export const secrets = { clientId: 'client-4821', clientSecret: 'a-secret-of-harbor' };

/** The worked example's plan with changes to it, and to its one operation. */
export const planWith = (changes = {}, inOperation = {}) =>
  json({ ...examplePlan, operations: [{ ...examplePlan.operations[0], ...inOperation }], ...changes });

/** A Tenon with a scripted model, the worked example's API, and a documentation site whose pages a test sets. */
export async function startGeneration() {
  const model = await startModelServer();
  const api = await startUpstream(['login.harbor.example', 'api.harbor.example']);
  const pages = new Map<
    string,
    { type?: string; body?: string | Buffer; status?: number; headers?: object }
  >();
  const site = await startUpstream(['docs.harbor.example'], ({ url }, response) => {
    const { type = 'text/html', body, status = 200, headers } = pages.get(url.pathname) ?? { status: 404 };
    return response.writeHead(status, { 'content-type': type, ...headers }).end(body);
  });
  const tenon = await startTenon({
    ...model.settings('openai-chat', 'coder'),
    TENON_PLANNER_MODEL: 'openai:gpt-5.4',
    TENON_REVIEWER_MODEL: 'anthropic:claude-sonnet-5',
    TENON_TENANT_ROUTES: `${api.routes},${site.routes}`,
  });
  await tenon.owner.define({ key: 'tools', capabilities: everyCapability });
  const tools = tenon
    .client((await tenon.owner.issueKey({ tenantId: 'acme', role: 'manage' })).token)
    .use('tools');

  function script(answers = {}) {
    model.requests.length = 0;
    model.script = generationScript(answers);
  }
  const open = (documentation = [exampleDocumentation]) => tools.authoring.create({ documentation });
  return {
    model,
    api,
    site,
    pages,
    tenon,
    tools,
    script,
    open,
    stages: () => model.requests.map(stageOf),
    sentTo: (stage: string) => model.requests.findLast((call) => stageOf(call) === stage)!,
    /** One turn of a new session. */
    async generate(answers = {}, documentation?: string[], message = exampleRequest) {
      script(answers);
      const session = await open(documentation);
      await session.prompt(message);
      return session;
    },
    /** Completes a draft's setup, and gives the function that tests it. */
    async setUp({ implementationId, draft }, values: object = { secrets }) {
      const { revision } = await tools.authoring.setup({
        implementationId,
        expectedRevision: draft.revision,
        approvePermissions: true,
        ...values,
      });
      return (resource: string, input: unknown) =>
        tools.authoring.test({ implementationId, expectedRevision: revision, resource, input });
    },
    async stop() {
      await tenon.stop();
      await Promise.all([model.close(), api.close(), site.close()]);
    },
  };
}
