import { hostFields, type CredentialBinding, type OAuthFlow } from '../../../sdk/contracts/access.ts';
import type { Artifact } from '../../../sdk/contracts/artifact.ts';
import type { Issue } from '../../../sdk/contracts/error.ts';
import { duplicates, fault } from './report.ts';

interface Recipe {
  credentials?: CredentialBinding[];
  basic?: { username: string; password?: string };
}

/** The host as it is written, so that a `{field}` label survives and a port or user name does not match. */
function hostOf(url: string): string {
  return url.slice('https://'.length).split(/[/?#]/, 1)[0]!;
}

function* hostIssues({ network }: Artifact, path: string, hosts: string[]): Generator<Issue> {
  for (const host of hosts) {
    if (!network?.allowedHosts.includes(host))
      yield fault(path, 'host_not_allowed', `"${host}" is not in network.allowedHosts`);
  }
}

function* labelIssues({ setupSchema }: Artifact, path: string, host: string): Generator<Issue> {
  const labels = hostFields(host);
  if (labels.length > 1) yield fault(path, 'invalid_value', 'A host may take only one label from a field');
  for (const label of labels) {
    if (!setupSchema?.some(({ key, type, required }) => key === label && type === 'string' && required)) {
      yield fault(path, 'unknown_field', `{${label}} must name a required setup field of type string`);
    }
  }
}

/** Whether the named field, exchange or flow may be sent to this host in this way. */
function* useIssues(
  artifact: Artifact,
  path: string,
  name: string,
  host: string,
  usage: string,
): Generator<Issue> {
  const field = artifact.setupSchema?.find(({ key }) => key === name);
  const token = [...(artifact.tokenExchanges ?? []), ...(artifact.oauth ?? [])].find(
    ({ key }) => key === name,
  );
  if (field && !('hosts' in field)) return;
  const granted = field ?? (token && { hosts: token.tokenHosts, usage: 'request' });
  if (!granted) yield fault(path, 'unknown_field', `There is no setup field "${name}"`);
  else if ((granted.usage ?? 'request') !== usage)
    yield fault(path, 'wrong_usage', `"${name}" needs the usage "${usage}" here`);
  else if (!granted.hosts.includes(host))
    yield fault(path, 'host_not_allowed', `"${name}" does not list the host ${host}`);
}

function* recipeIssues(
  artifact: Artifact,
  at: string,
  recipe: Recipe & { url: string },
  usage: string,
): Generator<Issue> {
  const host = hostOf(recipe.url);
  yield* hostIssues(artifact, `${at}.url`, [host]);
  for (const [index, { credential }] of (recipe.credentials ?? []).entries()) {
    yield* useIssues(artifact, `${at}.credentials[${index}].credential`, credential, host, usage);
  }
  for (const [part, name] of Object.entries(recipe.basic ?? {})) {
    if (name) yield* useIssues(artifact, `${at}.basic.${part}`, name, host, usage);
  }
}

function* flowIssues(at: string, flow: OAuthFlow): Generator<Issue> {
  const written = {
    authorizationUrl: new URLSearchParams(/\?([^#]*)/.exec(flow.authorizationUrl)?.[1]),
    authorizationParameters: new URLSearchParams(flow.authorizationParameters),
  };
  for (const [part, parameters] of Object.entries(written)) {
    if (parameters.has('scope'))
      yield fault(`${at}.${part}`, 'invalid_value', 'Put scopes in "scopes", which is what people are shown');
    if ((parameters.get('response_mode') ?? 'query') !== 'query')
      yield fault(`${at}.${part}`, 'invalid_value', 'The only response_mode is "query"');
  }
  for (const part of ['authorizationUrl', 'tokenUrl', 'revocationUrl', 'issuer'] as const) {
    if (flow[part]?.includes('#')) yield fault(`${at}.${part}`, 'invalid_value', 'It may have no fragment');
  }
  // A grant is tied to its token URL, so no edit can send its refresh token to another server.
  if (flow.revocationUrl && hostOf(flow.revocationUrl) !== hostOf(flow.tokenUrl))
    yield fault(`${at}.revocationUrl`, 'invalid_value', 'It must be on the host of tokenUrl');
}

function* connectionTestIssues(artifact: Artifact): Generator<Issue> {
  const [at, test] = ['implementationPlan.connectionTest', artifact.implementationPlan?.connectionTest];
  if (test?.kind === 'request') yield* recipeIssues(artifact, at, test, 'request');
  const recipes = [...(artifact.tokenExchanges ?? []), ...(artifact.oauth ?? [])];
  if (test?.kind === 'exchange' && !recipes.some(({ key }) => key === test.exchange)) {
    yield fault(`${at}.exchange`, 'unknown_field', `There is no token exchange "${test.exchange}"`);
  }
}

/** Where hosts, credentials and recipes do not agree with each other. */
export function* accessIssues(artifact: Artifact, shared: boolean): Generator<Issue> {
  const { network, setupSchema = [], tokenExchanges = [], oauth = [] } = artifact;
  const keysOf = (items: { key: string }[], name: string): { key: string; path: string }[] =>
    items.map(({ key }, index) => ({ key, path: `${name}[${index}].key` }));
  yield* duplicates([
    ...keysOf(setupSchema, 'setupSchema'),
    ...keysOf(tokenExchanges, 'tokenExchanges'),
    ...keysOf(oauth, 'oauth'),
  ]);

  for (const [index, host] of (network?.allowedHosts ?? []).entries()) {
    yield* labelIssues(artifact, `network.allowedHosts[${index}]`, host);
  }
  for (const [index, field] of setupSchema.entries()) {
    if ('hosts' in field) yield* hostIssues(artifact, `setupSchema[${index}].hosts`, field.hosts);
    if (field.type === 'delegated' && !shared) {
      yield fault(
        `setupSchema[${index}].type`,
        'not_granted',
        "Only the account's shared implementations get a user's token",
      );
    }
  }
  for (const [index, exchange] of tokenExchanges.entries()) {
    yield* recipeIssues(artifact, `tokenExchanges[${index}]`, exchange, 'exchange');
    yield* hostIssues(artifact, `tokenExchanges[${index}].tokenHosts`, exchange.tokenHosts);
  }
  for (const [index, flow] of oauth.entries()) {
    const [at, host] = [`oauth[${index}]`, hostOf(flow.tokenUrl)];
    yield* labelIssues(artifact, `${at}.authorizationUrl`, hostOf(flow.authorizationUrl));
    if (flow.issuer) yield* labelIssues(artifact, `${at}.issuer`, hostOf(flow.issuer));
    yield* hostIssues(artifact, `${at}.tokenUrl`, [host]);
    yield* hostIssues(artifact, `${at}.tokenHosts`, flow.tokenHosts);
    yield* flowIssues(at, flow);
    for (const part of ['clientId', 'clientSecret'] as const) {
      if (flow[part]) yield* useIssues(artifact, `${at}.${part}`, flow[part], host, 'exchange');
    }
  }
  yield* connectionTestIssues(artifact);
}
