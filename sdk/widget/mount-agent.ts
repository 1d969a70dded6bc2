import { createAccessCheck } from './access.ts';
import { importScript } from './import-script.ts';
import type { AgentWidget, ChatControls, ChatModule, CheckAccess, MountAgentOptions } from './options.ts';
import { findContainer, takePlace, toBaseUrl } from './place.ts';

/** Shows the chat to the signed-in user, if they may use the agent. Its code is fetched only then. */
export async function mountAgent(options: MountAgentOptions): Promise<AgentWidget> {
  const { baseUrl, agentId, authorization, version = 'v1' } = options;
  if (!baseUrl || !agentId || !authorization?.getAccessToken) {
    throw new Error('mountAgent needs baseUrl, agentId and authorization.getAccessToken.');
  }
  const url = toBaseUrl(baseUrl);
  const container = options.container ? findContainer(options.container) : undefined;
  const check = createAccessCheck(url, agentId, authorization);
  let chat: ChatControls | undefined;
  let isDestroyed = false;

  const checkAccess: CheckAccess = async (isForced) => {
    const access = await check(isForced);
    widget.available = access.allowed;
    widget.refusal = access.allowed ? undefined : access;
    return access;
  };

  const widget: AgentWidget = {
    available: false,
    open: () => chat?.open(),
    close: () => chat?.close(),
    send: (text) => chat?.send(text),
    resetConversation: () => chat?.resetConversation(),
    async refresh() {
      if (chat || isDestroyed) return chat?.refresh();
      const access = await checkAccess(true);
      if (!access.allowed) return console.info(`Tenon shows no chat. ${access.code}: ${access.message}`);
      const { startChat } = await (options.loadChat?.() ??
        importScript<ChatModule>(`${url}/widget/${version}/chat.js`));
      if (!isDestroyed) chat ??= startChat({ options, url, container, access, checkAccess });
    },
    destroy() {
      isDestroyed = true;
      chat?.destroy();
      chat = undefined;
    },
  };
  takePlace(container ?? document, `agent.${agentId}`, widget);
  await widget.refresh();
  return widget;
}
