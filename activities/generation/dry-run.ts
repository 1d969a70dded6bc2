import { newId } from '../../infra/ids.ts';
import { resolveHost, type Config } from '../../sdk/contracts/access.ts';
import type { Artifact, Resource } from '../../sdk/contracts/artifact.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { containsJson, JsonText, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Example } from '../../sdk/contracts/plan.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import type { EgressClient } from '../egress/egress.ts';
import { EgressError } from '../egress/error.ts';
import type { EgressRequest } from '../egress/send.ts';
import { execute } from '../executor/execute.ts';
import type { Outcome } from '../executor/types.ts';
import { unmetExpectations } from '../implementations/expectations.ts';
import type { Step } from './step.ts';

const STAND_IN = 'dry-run-credential-';
const USUAL_CONFIG = { string: 'example', number: 1, boolean: true };
/** The worker may be busy, and a slow trial says nothing about the code. */
const LEAST_TIME = { cpuMs: 1000, timeoutMs: 20_000 };

type Documented = Example['responses'][number];

function sendsBody({ headers, body = '' }: EgressRequest, wanted: Documented['requestBody']): boolean {
  const type = headers?.['content-type'] ?? '';
  if (wanted === undefined || type.startsWith('multipart/')) return true;
  if (type.includes('json')) return containsJson(parseJson(String(body) || 'null'), wanted);
  if (typeof wanted !== 'object' || wanted === null) return String(body) === String(wanted);
  const fields = new URLSearchParams(String(body));
  return Object.entries(wanted).every(
    ([name, value]) => typeof value === 'object' || fields.getAll(name).includes(String(value)),
  );
}

/** `{name}` stands for what an example cannot know, such as a key or today's date. */
function fits(sent: string, template: string): boolean {
  const [first = '', ...fixed] = template.split(/\{[\w.-]+\}/);
  const last = fixed.pop();
  if (last === undefined) return sent === first;
  if (!sent.startsWith(first)) return false;
  // Not a pattern, which could take very long over many such parts.
  let at = first.length;
  for (const part of fixed) {
    at = sent.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return sent.slice(at).endsWith(last);
}

function matches(request: EgressRequest, documented: Documented, config: Config): boolean {
  const [sent, wanted] = [new URL(request.url), URL.parse(resolveHost(documented.url, config))];
  const place = ({ host, pathname }: URL): string => host + unescape(pathname).replace(/\/$/, '');
  const hasParameter = ([name, value]: [string, string]): boolean =>
    sent.searchParams.getAll(name).some((given) => fits(given, value));
  return (
    wanted !== null &&
    request.method === documented.method &&
    fits(place(sent), place(wanted)) &&
    wanted.searchParams.entries().every(hasParameter) &&
    sendsBody(request, documented.requestBody)
  );
}

/** An example may list the token request, which the gateway sends and a dry run skips. */
export function isTokenUrl({ tokenExchanges = [], oauth = [] }: Artifact, url: string): boolean {
  return (
    tokenExchanges.some((exchange) => exchange.url === url) || oauth.some(({ tokenUrl }) => tokenUrl === url)
  );
}

/** The example's own values, and made-up ones for the other required fields. */
export function configOf({ setupSchema = [] }: Artifact, example: Example): Config {
  const usual = setupSchema.flatMap((field) =>
    'hosts' in field || !field.required ? [] : [[field.key, USUAL_CONFIG[field.type]]],
  );
  return { ...Object.fromEntries(usual), ...example.config };
}

/** Plays the API from the plan's example. It has no way to the network. */
class Playback implements EgressClient {
  readonly sent: string[] = [];
  readonly unexpected: string[] = [];
  readonly waiting: Documented[];
  readonly #config: Config;

  constructor(example: Example, config: Config) {
    this.waiting = [...example.responses];
    this.#config = config;
  }

  check = (url: string | URL): URL => new URL(url);
  fetch = (): Promise<never> => Promise.reject(new EgressError('denied', 'A dry run has no network.'));

  request: EgressClient['request'] = async (request) => {
    const line = `${request.method} ${request.url} ${stringifyJson(request.headers)} ${request.body ?? ''}`
      .trim()
      .slice(0, 2000);
    this.sent.push(line);
    const index = this.waiting.findIndex((documented) => matches(request, documented, this.#config));
    if (index === -1) {
      this.unexpected.push(line);
      throw new EgressError('denied', 'The example has no response for this request.');
    }
    const [{ status = 200, headers = {}, body = '' }] = this.waiting.splice(index, 1) as [Documented];
    const isText = typeof body === 'string';
    const named = Object.entries({ 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    return {
      status,
      statusText: '',
      headers: Object.fromEntries(named.map(([name, value]) => [name.toLowerCase(), value])),
      body: Buffer.from(isText ? body : stringifyJson(body)),
    };
  };
}

function standIns(items: { key: string }[]): Record<string, string> {
  return Object.fromEntries(items.map(({ key }) => [key, STAND_IN + key]));
}

function faultsOf(
  outcome: Outcome,
  { unexpected, waiting }: Playback,
  artifact: Artifact,
  { testing }: Resource,
  { input, output }: Example,
): string[] {
  const due = waiting
    .filter(({ url }) => !isTokenUrl(artifact, url))
    .map(
      ({ method, url, requestBody }) =>
        `${method} ${url}${requestBody === undefined ? '' : ` ${stringifyJson(requestBody)}`}`,
    )
    .join(', ');
  if (unexpected.length > 0)
    return [`It sent ${unexpected[0]}, and the example expects ${due || 'no further request'}`];
  if (!outcome.ok)
    return [
      `${outcome.error.code}: ${outcome.error.message} ${outcome.error.details?.stack?.slice(0, 500) ?? ''}`.trim(),
    ];
  if (due) return [`It never sent ${due}`];
  const unmet = unmetExpectations(outcome.output.parse(), {
    input,
    expected: output,
    assertions: testing?.assertions,
  });
  return unmet.length > 0 ? [`Its output is wrong. ${describeIssues(unmet)}`] : [];
}

async function tryExample(
  { services, turn, signal }: Step,
  artifact: Artifact,
  resource: Resource,
  example: Example,
): Promise<{ faults: string[]; sent: string[]; output: string }> {
  const { setupSchema = [], tokenExchanges = [], oauth = [] } = artifact;
  const config = configOf(artifact, example);
  const secrets = standIns(setupSchema.filter(({ type }) => type === 'secret'));
  const playback = new Playback(example, config);
  const { accountId, tenantId } = turn.session;
  const outcome = await execute(
    { ...services, egress: { ...services.egress, tenant: playback, account: playback } },
    {
      programId: newId('trial'),
      connection: {
        accountId,
        tenantId,
        implementationId: turn.id,
        shared: tenantId === null,
        artifact,
        config,
        secrets,
      },
      resource,
      input: new JsonText(stringifyJson(example.input)),
      constraints: {
        ...turn.contract.constraints,
        cpuMs: Math.max(turn.contract.constraints.cpuMs, LEAST_TIME.cpuMs),
        timeoutMs: LEAST_TIME.timeoutMs,
      },
      tokens: standIns([...tokenExchanges, ...oauth]),
      delegatedToken: `${STAND_IN}user`,
      beforeWrite: async () => {},
      signal,
    },
  );
  const output = outcome.ok ? outcome.output.text.slice(0, 2000) : '';
  return { faults: faultsOf(outcome, playback, artifact, resource, example), sent: playback.sent, output };
}

export interface DryRun {
  issues: Issue[];
  /** Whether the tools sent requests and none carried the credential that the plan requires. */
  omitsCredentials: boolean;
  /** What each tool sent and returned, for the reviewer. */
  transcript: string;
}

/** Runs each written tool on its example, through the real sandbox and gateway, with made-up credentials. */
export async function dryRun(step: Step, artifact: Artifact): Promise<DryRun> {
  const [issues, requests, lines]: [Issue[], string[], string[]] = [[], [], []];
  for (const [index, { key, example }] of artifact.implementationPlan!.operations!.entries()) {
    if (!example) continue;
    const { faults, sent, output } = await tryExample(step, artifact, artifact.resources[index]!, example);
    issues.push(...faults.map((message) => ({ path: key, code: 'dry_run', message })));
    requests.push(...sent);
    lines.push(
      `${key}(${stringifyJson(example.input)})`,
      ...sent.map((line) => `  sent ${line}`),
      `  returned ${output}`,
    );
  }
  const credentials = (artifact.setupSchema ?? []).filter((field) => 'hosts' in field);
  // A signature may go in a header of any name, and so cannot be looked for.
  const isExpected =
    credentials.some(({ required }) => required) && credentials.every(({ usage }) => usage !== 'signing');
  const isAnonymous =
    requests.length > 0 &&
    !requests.some((line) => line.includes(STAND_IN) || line.includes('"authorization":'));
  return { issues, omitsCredentials: isExpected && isAnonymous, transcript: lines.join('\n') };
}
