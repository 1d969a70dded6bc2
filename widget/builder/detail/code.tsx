import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Artifact } from '../../../sdk/contracts/artifact.ts';
import type { Validation } from '../../../sdk/contracts/draft.ts';
import { Button } from '../../ui/button.tsx';
import { Form, Submit } from '../../ui/form.tsx';
import { formatJson, readJson } from '../../ui/format.ts';
import { Card, Notice } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { CodeView } from '../parts/code-view.tsx';
import { Refusal } from '../parts/refusal.tsx';
import { Tabs } from '../parts/tabs.tsx';
import type { OpenTool } from './open-tool.ts';

export interface Texts {
  code: string;
  /** The rest of the artifact. */
  definition: string;
}

export function toTexts({ code, ...definition }: Artifact): Texts {
  return { code, definition: formatJson(definition) };
}

const isSame = (one: Texts, other: Texts): boolean =>
  one.code === other.code && one.definition === other.definition;

export function CodeTab({ tool }: { tool: OpenTool }): VNode {
  const { call } = useBuilder();
  const saved = useMemo(() => toTexts(tool.draft.artifact), [tool.draft.revision]);
  const [part, setPart] = useState<'JavaScript' | 'Definition'>('JavaScript');
  const [edit, setEdit] = useState<{ base: Texts; texts: Texts }>();
  const [resets, setResets] = useState(0);
  const [validation, setValidation] = useState<Validation>();
  const { base, texts } = edit ?? { base: saved, texts: saved };
  const isOvertaken = !isSame(base, saved);

  function reset(): void {
    setEdit(undefined);
    setValidation(undefined);
    setResets((count) => count + 1);
  }
  async function save(): Promise<void> {
    const artifact = { ...readJson<object>(texts.definition, 'The definition'), code: texts.code };
    const submitted = await tool.after(call('authoring/submit', { ...tool.target, artifact }));
    if (submitted.validation.valid) reset();
    else setValidation(submitted.validation);
  }
  const editor = (name: keyof Texts, label: string, language: 'javascript' | 'json'): VNode => (
    <CodeView
      key={`${resets} ${base[name]}`}
      label={label}
      language={language}
      text={texts[name]}
      onText={(text) =>
        setEdit((last) => ({ base: last?.base ?? base, texts: { ...(last?.texts ?? base), [name]: text } }))
      }
    />
  );
  return (
    <Card
      title="Code"
      note="For programmers. You do not have to read or change it. After a change, every tool needs a new test."
    >
      <Form onSubmit={save}>
        <Tabs
          label="Part"
          current={part}
          onSelect={setPart}
          panels={{
            JavaScript: editor('code', 'Code', 'javascript'),
            Definition: editor('definition', 'Definition', 'json'),
          }}
        />
        {isOvertaken && (
          <Notice tone="warn" title="The draft has changed since you began to edit">
            Saving replaces that change with what you see here.
          </Notice>
        )}
        <Refusal validation={validation} />
        {edit && <Submit beside={<Button onClick={reset}>Discard</Button>}>Save draft</Submit>}
      </Form>
    </Card>
  );
}
