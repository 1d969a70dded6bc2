// Hosted generation from end to end, with its timings. See "An example" in docs/generation.md.
import { randomUUID } from 'node:crypto';
import { Tenon } from '@tenon/sdk';
import { startHelpdesk } from './api.ts';
import { fillInSetupPage, outputOf } from './walkthrough.ts';

const [key, tenantId, apiKey] = ['helpdesk-tools', 'acme', randomUUID()];

async function timed<Result>(label: string, work: () => Promise<Result>): Promise<Result> {
  const start = performance.now();
  const result = await work();
  console.log(`${label} in ${Math.round(performance.now() - start)} ms`);
  return result;
}

await using _helpdesk = await startHelpdesk(apiKey, Number(process.env.PORT ?? 3000));
const owner = new Tenon();
await owner.define({ key, capabilities: { multipleTools: true, externalHttp: true, secrets: true } });
const clientFor = async (role: 'manage' | 'execute'): Promise<Tenon> =>
  new Tenon({ token: (await owner.issueKey({ tenantId, role })).token });
const { authoring } = (await clientFor('manage')).use(key);
const runtime = (await clientFor('execute')).use(key);

const session = await authoring.create({ documentation: ['https://helpdesk.example.test/openapi.yaml'] });
const { validation, draft } = await timed('Generated', () =>
  session.prompt('One tool that opens a ticket, and one that lists tickets. Give each an example input.', {
    onProgress: ({ stage }) => console.log(`   ${stage}`),
  }),
);
if (!validation?.valid || !draft) throw new Error(`${validation?.message} ${validation?.details?.message}`);

const target = { tenantId, implementationId: draft.id };
await fillInSetupPage((await authoring.setupLink(target)).url, apiKey);
const { revision: expectedRevision } = await authoring.draft(target);
const calls = draft.resources.map(({ key: resource, testing }) => ({
  ...target,
  resource,
  input: testing?.exampleInput,
}));
for (const call of calls)
  await timed(`Tested ${call.resource}`, () => authoring.test({ ...call, expectedRevision }).then(outputOf));

const { version } = await authoring.publish({ ...target, expectedRevision });
for (const call of calls) {
  const output = await timed(`Ran ${call.resource}`, () => runtime.run({ ...call, version }).then(outputOf));
  console.log(`   ${output}`);
}
