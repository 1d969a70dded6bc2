import { checkAccess } from '../../activities/agents/admission.ts';
import { assignAgent, listAssignments } from '../../activities/agents/assignments.ts';
import { listBudgets, setBudget } from '../../activities/agents/budgets.ts';
import { mintUserToken } from '../../activities/agents/identity.ts';
import { deleteKeySet, listKeySets, saveKeySet } from '../../activities/agents/key-sets.ts';
import { getAgent, listAgents, listRevisions } from '../../activities/agents/listing.ts';
import { deleteAgent, publishAgent, rollBackAgent, saveAgent } from '../../activities/agents/revisions.ts';
import { readUsage } from '../../activities/agents/usage.ts';
import type { agentOperations } from '../../sdk/contracts/operations/agents.ts';
import type { Handlers } from '../handlers.ts';

export const agentHandlers: Handlers<typeof agentOperations> = {
  'agents/save': saveAgent,
  'agents/publish': publishAgent,
  'agents/rollback': rollBackAgent,
  'agents/get': getAgent,
  'agents/list': listAgents,
  'agents/revisions': listRevisions,
  'agents/delete': deleteAgent,
  'agents/assign': assignAgent,
  'agents/assignments': listAssignments,
  'agents/access': checkAccess,
  'user-token': mintUserToken,
  'key-sets/save': saveKeySet,
  'key-sets/list': listKeySets,
  'key-sets/delete': deleteKeySet,
  'budgets/set': setBudget,
  'budgets/list': listBudgets,
  usage: readUsage,
};
