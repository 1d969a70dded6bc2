// The script-tag form of `mountAgent`. It defines `Tenon.mountAgent`, and mounts at once if the tag names an agent.
import { mountAgent } from '../../sdk/widget/mount-agent.ts';
import type { AgentWidget, MountAgentOptions } from '../../sdk/widget/options.ts';

const script = document.currentScript as HTMLScriptElement | null;
const baseUrl = script?.src.replace(/\/widget\/[^/]+\/loader\.js.*/, '') ?? '';

const Tenon = Object.assign(((globalThis as { Tenon?: { widget?: Promise<AgentWidget> } }).Tenon ??= {}), {
  mountAgent: (options: Omit<MountAgentOptions, 'baseUrl'>) => mountAgent({ baseUrl, ...options }),
});

async function fetchToken(tokenUrl: string): Promise<string | undefined> {
  const reply = await fetch(tokenUrl, { cache: 'no-store' });
  if (reply.status >= 500) throw new TypeError(`${tokenUrl} answered ${reply.status}.`);
  return reply.ok ? (await reply.json()).token : undefined;
}

async function mountFromTag({
  agentId,
  tokenUrl,
  container,
  title,
  theme,
  locale,
}: DOMStringMap): Promise<AgentWidget> {
  if (!agentId || !tokenUrl) throw new Error('The Tenon script needs both data-agent-id and data-token-url.');
  if (document.readyState === 'loading') {
    await new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve));
  }
  return Tenon.mountAgent({
    agentId,
    container,
    title,
    locale,
    theme: theme as MountAgentOptions['theme'],
    authorization: { getAccessToken: () => fetchToken(tokenUrl) },
  });
}

if (script?.dataset.agentId || script?.dataset.tokenUrl) Tenon.widget = mountFromTag(script.dataset);
