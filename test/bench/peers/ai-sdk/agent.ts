import { stepCountIs, streamText, tool, type LanguageModel } from 'ai';
import { z } from 'zod';

const inputSchema = z.object({ symbol: z.string() });

/** The turn that the floor and the peer both run. */
export function runAgent(
  model: LanguageModel,
  prompt: string,
  getQuote: (symbol: string) => Promise<unknown>,
) {
  const tools = { getQuote: tool({ inputSchema, execute: ({ symbol }) => getQuote(symbol) }) };
  return streamText({ model, prompt, tools, instructions: 'Help the user.', stopWhen: stepCountIs(12) });
}
