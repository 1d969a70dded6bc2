import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useChat } from '../context.ts';
import { Icon } from './icon.tsx';
import { Panel } from './panel.tsx';

const SMALL_SCREEN = '(max-width: 520px), (max-height: 480px)';

function Floating({ title }: { title: string }): VNode {
  const { strings, session } = useChat();
  const { isOpen, scope } = session.state;
  const dialog = useRef<HTMLDialogElement>(null);
  const launcher = useRef<HTMLButtonElement>(null);
  const isRestored = useRef(isOpen);

  useLayoutEffect(() => {
    const element = dialog.current!;
    // Lets the page make room for the panel, with `:has(tenon-chat[open])`.
    (element.getRootNode() as ShadowRoot).host.toggleAttribute('open', Boolean(isOpen));
    if (!isOpen) return;
    const screen = matchMedia(SMALL_SCREEN);
    function present(): void {
      element.close();
      // Over a whole screen it is modal, which keeps focus and screen readers out of the page behind.
      if (screen.matches) element.showModal();
      else element.open = true;
    }
    present();
    // A chat that a page load reopens leaves the focus to the page.
    if (screen.matches || !isRestored.current) element.querySelector('textarea')?.focus();
    isRestored.current = false;
    screen.addEventListener('change', present);
    return () => {
      screen.removeEventListener('change', present);
      element.close();
    };
  }, [isOpen]);

  function close(): void {
    dialog.current!.close();
    launcher.current?.focus();
    session.setOpen(false);
  }

  return (
    <>
      {scope && (
        <button
          ref={launcher}
          class="launcher"
          aria-label={strings.open}
          aria-expanded={isOpen}
          onClick={() => session.setOpen(!isOpen)}
        >
          <Icon name={isOpen ? 'down' : 'chat'} />
        </button>
      )}
      <dialog
        ref={dialog}
        class="panel floating"
        aria-label={title}
        onCancel={(event) => event.target === dialog.current && close()}
        onKeyDown={(event) => event.key === 'Escape' && !event.isComposing && close()}
      >
        {isOpen && <Panel title={title} onClose={close} />}
      </dialog>
    </>
  );
}

/** Hosts bind single keys as shortcuts, and cannot tell that the target behind a shadow root is a text field. */
function keepTyping(event: KeyboardEvent): void {
  if (!event.metaKey && !event.ctrlKey && event.key !== 'Tab') event.stopPropagation();
}

export function Frame({ isInline }: { isInline: boolean }): VNode {
  const { session, options, locale, direction } = useChat();
  const [, setShown] = useState(session.state);
  session.onChange = setShown;
  const title = options.title ?? session.state.name;
  return (
    <div
      class={`root ${options.theme ?? ''}`}
      lang={locale}
      dir={direction}
      onKeyDown={keepTyping}
      onKeyUp={keepTyping}
    >
      {isInline ? (
        <section class="panel inline" aria-label={title}>
          <Panel title={title} />
        </section>
      ) : (
        <Floating title={title} />
      )}
    </div>
  );
}
