import type { VNode } from 'preact';
import type { ImplementationSummary, SharedConnection } from '../../../sdk/contracts/draft.ts';
import { useQuery } from '../../ui/async.ts';
import { Badge } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';

export function ToolBadge({ version, disabled }: Pick<ImplementationSummary, 'version' | 'disabled'>): VNode {
  if (disabled) return <Badge tone="warn">Disabled</Badge>;
  return version === null ? <Badge>Draft</Badge> : <Badge tone="good">Published</Badge>;
}

/** `round` changes when a grant may have. */
export function ConnectionBadge({
  id,
  connected,
  setup,
  round,
}: SharedConnection & { round?: number }): VNode {
  const { call } = useBuilder();
  const hasSignIn = connected && setup.permissions.oauth.some(({ per }) => per === 'tenant');
  const { data } = useQuery(
    async (signal) => (hasSignIn ? call('oauth/status', { implementationId: id }, signal) : []),
    [hasSignIn, round],
  );
  if (!connected) return <Badge>Not connected</Badge>;
  if (!data) return <></>;
  const lacksSignIn = data.some(({ per, status }) => per === 'tenant' && status !== 'connected');
  return lacksSignIn ? <Badge tone="warn">Sign-in needed</Badge> : <Badge tone="good">Connected</Badge>;
}

export function EffectBadge({ readOnly }: { readOnly?: boolean }): VNode {
  return readOnly ? <Badge>Reads</Badge> : <Badge tone="warn">Makes changes</Badge>;
}
