import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useChat } from '../context.ts';
import { fill } from '../strings/language.ts';
import { IconButton } from './icon.tsx';
import { Preview } from './preview.tsx';

/** Safari ends a composition before the Enter that confirms it, and marks that key only with this code. */
const IME_KEY_CODE = 229;

export function Composer({ field }: { field: RefObject<HTMLTextAreaElement | null> }): VNode {
  const { strings, session } = useChat();
  const { text, attachments } = session.state;
  const isRunning = session.runner.running !== undefined;
  const picker = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => {
    const { style } = field.current!;
    style.height = '';
    if (text) style.height = `${field.current!.scrollHeight}px`;
  }, [text]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE)
      return;
    event.preventDefault();
    session.sendDraft();
  }

  function onPaste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData!;
    // Spreadsheets and word processors copy a picture of the selection beside its text.
    if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
    event.preventDefault();
    void session.attach([...files]);
  }

  function onPick(): void {
    void session.attach([...picker.current!.files!]);
    picker.current!.value = '';
  }

  function onSubmit(): void {
    if (isRunning) session.runner.stop();
    else session.sendDraft();
    field.current!.focus();
  }

  return (
    <div class="composer">
      {attachments.length > 0 && (
        <div class="images">
          {attachments.map((attachment) => (
            <div key={attachment}>
              <Preview attachment={attachment} />
              <IconButton
                icon="close"
                label={fill(strings.remove, attachment.name)}
                onClick={() =>
                  session.set({ attachments: attachments.filter((other) => other !== attachment) })
                }
              />
            </div>
          ))}
        </div>
      )}
      <div class="row">
        <input ref={picker} type="file" accept="image/*" multiple hidden onChange={onPick} />
        <IconButton icon="image" label={strings.attach} onClick={() => picker.current!.click()} />
        <textarea
          ref={field}
          class="grow"
          rows={1}
          dir={text ? 'auto' : undefined}
          enterkeyhint="send"
          aria-label={strings.placeholder}
          placeholder={strings.placeholder}
          value={text}
          onInput={(event) => session.set({ text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <IconButton
          class="submit"
          icon={isRunning ? 'stop' : 'send'}
          label={isRunning ? strings.stop : strings.send}
          disabled={!isRunning && !text.trim() && attachments.length === 0}
          onClick={onSubmit}
        />
      </div>
    </div>
  );
}
