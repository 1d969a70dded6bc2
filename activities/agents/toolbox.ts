import type { AgentDefinition } from '../../sdk/contracts/agent.ts';
import { findTurnTools } from './catalogue.ts';
import { readDefinition } from './definitions.ts';
import { chooseOffered, discoveryTool } from './discovery.ts';
import type { OfferedTool } from './offered-tool.ts';
import { confirmCalls, planCalls } from './planning.ts';
import { referencesTool } from './references.ts';
import { schemaForModel } from './sticky-inputs.ts';
import type { AgentServices, Memory, Toolbox, TurnIdentity } from './types.ts';

export function assembleToolbox(definition: AgentDefinition, tools: OfferedTool[], memory: Memory): Toolbox {
  const { instructions, model, limits } = definition;
  const offered = chooseOffered(tools, memory.discovered, limits.offeredTools);
  const step = { tools, memory, toolResultCharacters: limits.toolResultCharacters };
  return {
    instructions,
    model,
    maxSteps: limits.maxSteps,
    maxOutputTokens: limits.maxOutputTokens,
    tools: [
      ...(offered.length < tools.length ? [discoveryTool(tools)] : []),
      ...offered.map((tool) => ({
        name: tool.name,
        description: tool.description || tool.title,
        inputSchema: schemaForModel(tool),
      })),
      ...(Object.keys(memory.turn.handles).length > 0 ? [referencesTool] : []),
    ],
    plan: (calls) => planCalls(step, calls),
    confirm: (calls) => confirmCalls(step, calls),
  };
}

/** Opened for each step, so that a tool that is disabled in mid-turn is gone from the next one. */
export async function openToolbox(
  services: AgentServices,
  turn: TurnIdentity,
  memory: Memory,
): Promise<Toolbox> {
  const definition = await readDefinition(services, turn);
  return assembleToolbox(definition, await findTurnTools(services, turn, definition), memory);
}
