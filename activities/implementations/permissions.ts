import { resolveHost, type Config } from '../../sdk/contracts/access.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { Permissions } from '../../sdk/contracts/draft.ts';
import { canonicalJson } from '../../sdk/contracts/json.ts';

function byKey<Item extends { key: string }>(items: Item[] = []): Item[] {
  return items.toSorted((left, right) => (left.key < right.key ? -1 : 1));
}

/** What an artifact may do under this config, in an order that does not depend on how it was written. */
export function permissionsOf(artifact: Artifact, config: Config): Permissions {
  const resolve = (template: string): string => resolveHost(template, config);
  const resolveAll = (hosts: string[] = []): string[] => [...new Set(hosts.map(resolve))].toSorted();
  const hosts = resolveAll(artifact.network?.allowedHosts);
  const test = artifact.implementationPlan?.connectionTest ?? null;
  return {
    hosts,
    credentials: byKey(artifact.setupSchema).flatMap((field) =>
      'hosts' in field
        ? [
            {
              key: field.key,
              type: field.type,
              hosts: resolveAll(field.hosts),
              usage: field.usage ?? 'request',
            },
          ]
        : [],
    ),
    tokenExchanges: byKey(artifact.tokenExchanges).map((exchange) => ({
      ...exchange,
      url: resolve(exchange.url),
      tokenHosts: resolveAll(exchange.tokenHosts),
    })),
    oauth: byKey(artifact.oauth).map((flow) => ({
      ...flow,
      authorizationUrl: resolve(flow.authorizationUrl),
      tokenUrl: resolve(flow.tokenUrl),
      ...(flow.revocationUrl && { revocationUrl: resolve(flow.revocationUrl) }),
      tokenHosts: resolveAll(flow.tokenHosts),
    })),
    connectionTest: test?.kind === 'request' ? { ...test, url: resolve(test.url) } : test,
    readOnly: byKey(artifact.resources).flatMap(({ key, readOnly }) => (readOnly ? [key] : [])),
    writes: hosts.length > 0 && artifact.resources.some(({ readOnly }) => !readOnly),
  };
}

function isSame(left: unknown, right: unknown): boolean {
  return canonicalJson(left) === canonicalJson(right);
}

function isWithin<Item>(
  items: Item[],
  allowed: Item[],
  fits: (item: Item, other: Item) => boolean = isSame,
): boolean {
  return items.every((item) => allowed.some((other) => fits(item, other)));
}

/** A draft needs review after any change. Code that reaches nothing has nothing to approve. */
export function isDraftApproved(wanted: Permissions, approved: Permissions | null): boolean {
  return wanted.hosts.length === 0 || isSame(wanted, approved);
}

/** A tenant is asked again about a shared implementation only when it wants more than before. */
export function isConnectionApproved(
  artifact: Artifact,
  wanted: Permissions,
  approved: Permissions | null,
): boolean {
  if (wanted.hosts.length === 0) return true;
  if (!approved) return false;
  const wasReadOnly = new Set(approved.readOnly);
  return (
    isWithin(wanted.hosts, approved.hosts) &&
    isWithin(
      wanted.credentials,
      approved.credentials,
      (now, before) => isWithin(now.hosts, before.hosts) && isSame({ ...now, hosts: before.hosts }, before),
    ) &&
    isWithin(wanted.tokenExchanges, approved.tokenExchanges) &&
    isWithin(
      wanted.oauth,
      approved.oauth,
      (now, before) =>
        isWithin(now.scopes, before.scopes) && isSame({ ...now, scopes: before.scopes }, before),
    ) &&
    (!wanted.connectionTest || isSame(wanted.connectionTest, approved.connectionTest)) &&
    (!wanted.writes || approved.writes) &&
    artifact.resources.every(({ key, readOnly }) => readOnly || !wasReadOnly.has(key))
  );
}
