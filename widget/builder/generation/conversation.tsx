import { Sparkles } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { GenerationTurn } from '../../../sdk/contracts/generation.ts';
import type { SessionState } from '../../../sdk/contracts/operations/authoring.ts';
import { useAction } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/data.tsx';
import { Form, Submit, TextArea } from '../../ui/form.tsx';
import { ErrorNotice } from '../../ui/states.tsx';
import { Notice } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { FileDrop, readFile } from '../parts/file-drop.tsx';
import { Mark } from '../parts/mark.tsx';
import { RefusalDetails } from '../parts/refusal.tsx';
import { Stages } from './stages.tsx';
import type { Generation } from './use-generation.ts';

interface ConversationProps {
  generation: Generation;
  isNew?: boolean;
}

function Message({ role, content }: SessionState['messages'][number]): VNode {
  return (
    <p class="message prose" data-role={role} dir="auto">
      <span class="visually-hidden">{role === 'user' ? 'You: ' : 'AI: '}</span>
      {content}
    </p>
  );
}

function Running({ turn, generation }: { turn: GenerationTurn; generation: Generation }): VNode {
  const stop = useAction(generation.cancel);
  return (
    <>
      <Message role="user" content={turn.message} />
      <Stages progress={turn.progress} />
      <ErrorNotice error={generation.error} retry={generation.retry} />
      <ErrorNotice error={stop.error} />
      <div class="row spread">
        <p class="muted small">This can take a few minutes. It goes on if you leave.</p>
        <Button busy={stop.busy} onClick={stop.run}>
          Stop
        </Button>
      </div>
    </>
  );
}

function Outcome({ turn, validation, sources }: SessionState): VNode {
  const links = sources.filter(({ status }) => status !== 'superseded');
  return (
    <>
      {turn?.status === 'cancelled' && <Notice>Stopped. Nothing was changed.</Notice>}
      {turn?.status === 'failed' && (
        <Notice tone="bad" title="That did not work, and nothing was changed">
          {turn.error?.message}
        </Notice>
      )}
      {turn?.status === 'completed' && validation?.valid === false && <RefusalDetails {...validation} />}
      {links.length > 0 && (
        <ul class="stack tight small" aria-label="Documentation links">
          {links.map(({ url, sourceUrl, status }, index) => (
            <li key={index} class="row">
              <Mark
                progress={status === 'read' ? 'passed' : 'failed'}
                label={status === 'read' ? 'Read:' : 'Not read:'}
              />
              <span class="grow muted truncate">{sourceUrl ?? url}</span>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Composer({ generation, isNew }: ConversationProps): VNode {
  const { session } = generation;
  const [message, setMessage] = useState('');
  const [text, setText] = useState('');
  const [file, setFile] = useState<File>();
  // What was typed stays until a turn has taken it in, so that a failed one can be sent again.
  const taken = session?.messages.length ?? 0;
  useEffect(() => {
    setMessage('');
    setText('');
    setFile(undefined);
  }, [taken]);

  const unsent = session?.turn?.status === 'completed' ? undefined : session?.turn?.message;
  useEffect(
    () => setMessage((typed) => typed || (generation.turn ? '' : (unsent ?? ''))),
    [unsent, !generation.turn],
  );

  const send = async (): Promise<void> =>
    generation.ask(
      message.trim() || 'Here is the documentation.',
      [text.trim(), file ? await readFile(file) : ''].filter(Boolean),
    );
  const isFirst = isNew && taken === 0;
  const documentation = (
    <div class="stack tight">
      <TextArea
        label="API documentation"
        rows={2}
        value={text}
        onValue={setText}
        spellcheck={false}
        placeholder="A link, pasted text or a curl command"
      />
      <FileDrop
        key={taken}
        label="Or attach a file"
        note="PDF, text or OpenAPI"
        file={file}
        onFile={setFile}
      />
    </div>
  );
  return (
    <Form onSubmit={send}>
      <TextArea
        required={taken === 0 || (!text.trim() && !file)}
        dir="auto"
        rows={3}
        label={isFirst ? 'What should the tool do?' : isNew ? 'Your reply' : 'What should change?'}
        placeholder={isFirst ? 'Look up an order by its number, and tell me where it is.' : undefined}
        note="Leave out passwords and keys. You enter those later, on a secure page."
        value={message}
        onValue={setMessage}
      />
      {isNew ? documentation : <Disclosure summary="Add documentation">{documentation}</Disclosure>}
      <Submit
        icon={Sparkles}
        beside={
          session && (
            <Button variant="quiet" onClick={generation.startOver}>
              Start over
            </Button>
          )
        }
      >
        {isFirst ? 'Build tool' : 'Send'}
      </Submit>
    </Form>
  );
}

export function Conversation({ generation, isNew }: ConversationProps): VNode {
  const { provider } = useBuilder();
  const { session, turn } = generation;
  if (!provider.configured) {
    return (
      <Notice tone="warn" title="This needs an AI model">
        Importing an API, testing and publishing work without one. Pass this on to whoever runs this service:
        <p class="muted">{provider.message}</p>
      </Notice>
    );
  }
  return (
    <>
      <div class="stack" role="log" aria-label="Conversation" hidden={!session?.messages.length}>
        {session?.messages.map((message, index) => (
          <Message key={index} {...message} />
        ))}
      </div>
      {turn ? <Running turn={turn} generation={generation} /> : session && <Outcome {...session} />}
      <div hidden={!!turn}>
        <Composer generation={generation} isNew={isNew} />
      </div>
    </>
  );
}
