import { checkAgainstSchema } from '../../infra/schema-check.ts';
import { resolveHost } from '../../sdk/contracts/access.ts';
import type { Artifact, Resource } from '../../sdk/contracts/artifact.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { Example } from '../../sdk/contracts/plan.ts';
import { unmetExpectations } from '../implementations/expectations.ts';
import type { Proposal } from './answers.ts';
import type { Surroundings } from './blueprint.ts';
import { configOf, isTokenUrl } from './dry-run.ts';

function required(path: string, message: string): Issue {
  return { path: `plan.${path}`, code: 'required', message };
}

/** What a proposal must state, which depends on whether a tool is imported or written. */
export function* omissions(proposal: Proposal, { contract, current }: Surroundings): Generator<Issue> {
  for (const key of proposal.keep.filter(
    (kept) => !current?.resources.some((resource) => resource.key === kept),
  )) {
    yield { path: 'plan.keep', code: 'unknown_field', message: `The current draft has no tool "${key}"` };
  }
  for (const [index, operation] of proposal.operations.entries()) {
    const needs = operation.operation ? [] : (['steps', 'example', 'inputSchema', 'outputSchema'] as const);
    for (const field of needs.filter((name) => !operation[name] && !(name in contract))) {
      yield required(
        `operations[${index}].${field}`,
        'A tool that is not a plain OpenAPI operation needs this',
      );
    }
  }
}

/** What is new must say where it is written. What the draft has may rest on documentation that this session lacks. */
export function* missingEvidence(
  { openapi, network, authentication, setupSchema, operations }: Proposal,
  { current }: Surroundings,
): Generator<Issue> {
  if (openapi || !network?.allowedHosts.length) return;
  const isNew = (key: string, held: { key: string }[] = []): boolean =>
    !held.some((item) => item.key === key);
  const hasNewCredential = setupSchema?.some(
    (field) => 'hosts' in field && isNew(field.key, current?.setupSchema),
  );
  if (hasNewCredential && authentication.evidence.length === 0) {
    yield required('authentication.evidence', 'Quote where the authentication is described');
  }
  for (const [index, { key, evidence, example }] of operations.entries()) {
    if (example?.responses.length && !evidence?.length && isNew(key, current?.resources))
      yield required(`operations[${index}].evidence`, 'Quote where this request is described');
  }
}

/** Hosts that a model supplied from memory. A credential sent to a wrong guess would be a leak. */
export function inventedHosts(hosts: string[], texts: string[]): Issue[] {
  return hosts.flatMap((host) => {
    // Of a customer's own subdomain, the documentation can show only the fixed part.
    const fixed = host.slice(host.lastIndexOf('}') + 1).replaceAll('.', '\\.');
    const written = new RegExp(`${host.includes('}') ? '' : '(?<![\\w.-])'}${fixed}(?![\\w-]|\\.\\w)`, 'i');
    if (texts.some((text) => written.test(text))) return [];
    return [
      {
        path: 'plan.network',
        code: 'host_not_documented',
        message: `Neither the documentation nor the user names ${host}`,
      },
    ];
  });
}

/** The requests of an example that the gateway would let no code send. */
function* unsendable(artifact: Artifact, { readOnly }: Resource, example: Example): Generator<Issue> {
  const config = configOf(artifact, example);
  const origins = artifact.network!.allowedHosts.map((host) => `https://${resolveHost(host, config)}`);
  for (const [index, { method, url }] of example.responses.entries()) {
    if (isTokenUrl(artifact, url)) continue;
    const issue = { path: `[${index}]`, code: 'not_allowed' };
    if (!origins.includes(URL.parse(resolveHost(url, config))?.origin ?? ''))
      yield { ...issue, message: `Give a whole URL under one of: ${origins.join(', ')}` };
    if (readOnly && method !== 'GET' && method !== 'HEAD')
      yield { ...issue, message: `A readOnly tool cannot send ${method}` };
  }
}

/** An example that contradicts its own tool would fail any code, so it is the planner's to repair. */
export function* exampleIssues(artifact: Artifact): Generator<Issue> {
  const { resources, implementationPlan } = artifact;
  for (const [index, { example }] of implementationPlan!.operations!.entries()) {
    if (!example) continue;
    const { key, inputSchema, outputSchema, testing } = resources[index]!;
    const { input, output } = example;
    const within = (part: string, issues: Issue[]): Issue[] =>
      issues.map((issue) => ({ ...issue, path: `${key}.example.${part}${issue.path}` }));
    yield* within('input', checkAgainstSchema(inputSchema, stringifyJson(input)));
    yield* within('responses', [...unsendable(artifact, resources[index]!, example)]);
    if (output === undefined) continue;
    yield* within('output', checkAgainstSchema(outputSchema, stringifyJson(output)));
    yield* within('output', unmetExpectations(output, { input, assertions: testing?.assertions }));
  }
}
