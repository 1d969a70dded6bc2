import type { Draft } from '../../../sdk/contracts/draft.ts';
import type { Request } from '../../../sdk/contracts/operations.ts';

export interface DraftProps {
  draft: Draft;
  onChange(): void;
}

export function targetOf({ id, tenantId }: Pick<Draft, 'id' | 'tenantId'>): Request<'draft'> {
  return { implementationId: id, tenantId: tenantId ?? undefined };
}
