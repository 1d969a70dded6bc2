import { render } from 'preact';
import type { ChatControls, ChatStart } from '../../sdk/widget/options.ts';
import { Frame } from './components/frame.tsx';
import { ChatContext } from './context.ts';
import { Session } from './session/session.ts';
import { chooseLanguage } from './strings/language.ts';
import composer from './styles/composer.css?inline';
import frame from './styles/frame.css?inline';
import transcript from './styles/transcript.css?inline';

export function startChat(start: ChatStart): ChatControls {
  const { options, container } = start;
  const session = new Session(start);
  const host = document.createElement('tenon-chat');
  const root = host.attachShadow({ mode: 'open' });
  // Unlike a <style> element, a constructed sheet needs no leave from the page's content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(frame + transcript + composer);
  root.adoptedStyleSheets = [sheet];
  (container ?? document.body).append(host);

  function draw(): void {
    const language = chooseLanguage(options.locale ?? document.documentElement.lang, options.strings);
    render(
      <ChatContext.Provider value={{ ...language, options, session }}>
        <Frame isInline={container !== undefined} />
      </ChatContext.Provider>,
      root,
    );
  }
  draw();
  const languageWatch = new MutationObserver(draw);
  languageWatch.observe(document.documentElement, { attributeFilter: ['lang'] });

  const listening = new AbortController();
  addEventListener('online', () => session.reconnect(), listening);
  // Another tab may have signed in as someone else.
  addEventListener('focus', () => session.isVisible && session.identify(), listening);

  return {
    open: () => session.setOpen(true),
    close: () => session.setOpen(false),
    send(text) {
      session.setOpen(true);
      void session.send(text);
    },
    resetConversation: () => session.reset(),
    refresh: async () => void (await session.identify(true)),
    destroy() {
      listening.abort();
      languageWatch.disconnect();
      session.runner.detach();
      render(null, root);
      host.remove();
    },
  };
}
