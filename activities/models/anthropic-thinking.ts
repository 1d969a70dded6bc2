// Claude binds a thinking block to all that came before it, and refuses a request in which any of that has changed.
// Tenon does change it: page context and images last one turn, tools are discovered, and history is pruned.
import { createHash } from 'node:crypto';
import type Anthropic from '@anthropic-ai/sdk';

export interface Turn {
  role: 'user' | 'assistant';
  content: (Anthropic.ContentBlockParam & { place?: string })[];
}

/** Marks a thinking block with where it was written: after which request, and at which index of the reply. */
export function withPlace(block: Anthropic.ContentBlock, prefix: string, index: number): object {
  return { ...block, place: `${prefix} ${index}` };
}

/** Leaves out thinking that is no longer in its place. `prefix` stands for the whole request, to mark the reply with. */
export function withValidThinking(
  preamble: Pick<Anthropic.MessageCreateParams, 'system' | 'tools'>,
  turns: Turn[],
): { messages: Turn[]; prefix: string } {
  const hash = createHash('sha256').update(JSON.stringify(preamble));
  const messages = turns.map(({ role, content: blocks }) => {
    const prefix = hash.copy().digest('base64url');
    const content: Turn['content'] = [];
    for (const { place, ...block } of blocks) {
      if (!place || place === `${prefix} ${content.length}`) content.push(block);
    }
    hash.update(JSON.stringify(content));
    return { role, content };
  });
  return { messages: messages.filter(({ content }) => content.length > 0), prefix: hash.digest('base64url') };
}
