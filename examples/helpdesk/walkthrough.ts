import { stringifyJson, Tenon, type ExecutionResult } from '@tenon/sdk';

const EXTENSION = 'agent-tools';
const tenantId = 'acme';

function step(title: string): void {
  console.log(`\n${title}`);
}

function say(text: string): void {
  console.log(`   ${text}`);
}

export function outputOf(result: ExecutionResult): string {
  if (!result.ok) throw new Error(`${result.error.code}: ${result.error.message}`);
  return stringifyJson(result.output);
}

/** Does what the customer's browser does on the setup page, so that the host never sees the key. */
export async function fillInSetupPage(link: string, apiKey: string): Promise<void> {
  const { origin, hash } = new URL(link);
  const page = new Tenon({ url: origin, token: hash.slice(1) });
  const { setup } = await page.request('setup-page/read', {});
  say(`The page asks for: ${setup.schema.map(({ label }) => label).join(', ')}`);
  await page.request('setup-page/save', {
    secrets: { [setup.schema[0]!.key]: apiKey },
    approvePermissions: true,
  });
  say(`Approved: it may be sent to ${setup.permissions.hosts.join(', ')}, and nowhere else`);
}

/** From an OpenAPI file to two running tools. Answers with the tenant's execution key. */
export async function walkThrough(owner: Tenon, document: string, apiKey: string): Promise<string> {
  step('1. Define where customers may add tools');
  await owner.define({
    key: EXTENSION,
    capabilities: { multipleTools: true, externalHttp: true, secrets: true },
  });
  const { authoring } = owner.use(EXTENSION);
  say(`Extension "${EXTENSION}"`);

  step(`2. Import two operations of the Helpdesk API for the tenant "${tenantId}"`);
  const { operations } = await authoring.inspect({ document });
  for (const { id, method, path, effect } of operations)
    say(`${id.padEnd(14)}${effect.padEnd(7)}${method} ${path}`);
  const { draft, validation } = await authoring.import({
    tenantId,
    document,
    operations: ['listTickets', 'createTicket'],
  });
  if (!draft) throw new Error(validation.message);
  const target = { tenantId, implementationId: draft.id };
  say(`Imported ${draft.resources.map(({ key }) => key).join(' and ')} as the draft ${draft.id}`);

  step('3. Set up through a one-time link');
  await fillInSetupPage((await authoring.setupLink(target)).url, apiKey);
  const { revision: expectedRevision } = await authoring.draft(target);

  step('4. Test each tool against the API');
  for (const { key, testing } of draft.resources) {
    const result = await authoring.test({
      ...target,
      expectedRevision,
      resource: key,
      input: testing?.exampleInput,
    });
    say(`${key} passed: ${outputOf(result)}`);
  }

  step('5. Publish');
  const { version } = await authoring.publish({ ...target, expectedRevision });
  say(`Published version ${version}`);

  step("6. Run both with the tenant's execution key");
  const { token } = await owner.issueKey({ tenantId, role: 'execute' });
  const tools = new Tenon({ url: owner.url, token }).use(EXTENSION);
  const calls = {
    createTicket: { body: { subject: 'The export never finishes' } },
    listTickets: { status: 'open' },
  };
  for (const [resource, input] of Object.entries(calls)) {
    say(`${resource} ${stringifyJson(input)}`);
    say(`  → ${outputOf(await tools.run({ ...target, resource, input }))}`);
  }
  return token;
}
