import type { Output } from '../../../sdk/contracts/operations.ts';

export interface AgentProps {
  agent: Output<'agents/get'>;
  onChange(): void;
}
