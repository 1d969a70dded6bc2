import { runAgent } from './agent.ts';
import { getQuote, provider, serve } from './server.ts';

await serve((prompt) => runAgent(provider.languageModel('scripted'), prompt, getQuote).textStream);
