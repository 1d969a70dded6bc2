import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { stringifyJson, type Json } from '../../../sdk/contracts/json.ts';
import { SelectField, TextArea, TextField } from '../../ui/form.tsx';
import { formatJson } from '../../ui/format.ts';
import { useAdvice, type FieldProps } from './field-state.ts';
import { allowsNull, choicesOf, kindOf, readJsonOrText, readNumber } from './field-values.ts';

const LONG_TEXT = /(body|text|message|description|content|comment|notes?)$/i;

const placeholders: Record<string, string> = {
  date: 'YYYY-MM-DD',
  'date-time': 'YYYY-MM-DDThh:mm:ssZ',
  email: 'name@example.com',
  uri: 'https://',
};

const identify = (value: Json | undefined): string => (value === undefined ? '' : stringifyJson(value));

export function Label({ label, isRequired }: Pick<FieldProps, 'label' | 'isRequired'>): VNode {
  return (
    <>
      {label} {!isRequired && <span class="field-note">optional</span>}
    </>
  );
}

function nameOf(choice: Json): string {
  if (typeof choice === 'boolean') return choice ? 'Yes' : 'No';
  return choice === null ? 'None' : typeof choice === 'string' ? choice || 'Empty' : stringifyJson(choice);
}

export function ChoiceField(props: FieldProps): VNode {
  const { schema, isRequired, value, onValue } = props;
  // A number as a key would move to the front of the options.
  const choices = new Map(choicesOf(schema)!.map((choice) => [`=${identify(choice)}`, choice]));
  const options = {
    '=': isRequired ? 'Choose…' : 'Not set',
    ...Object.fromEntries([...choices].map(([id, choice]) => [id, nameOf(choice)])),
  };
  return (
    <SelectField<string>
      label={<Label {...props} />}
      {...useAdvice(props)}
      options={options}
      value={`=${identify(value)}`}
      onValue={(id) => onValue(choices.get(id))}
    />
  );
}

/** Text, a number or any JSON. What was typed stays as it is for as long as it means the field's value. */
export function TypedField(props: FieldProps): VNode {
  const { schema, path, isRequired, value, onValue } = props;
  const kind = kindOf(schema);
  const [typed, setTyped] = useState<string>();
  function read(text: string): Json | undefined {
    const entered =
      kind === 'text' ? text || undefined : kind === 'number' ? readNumber(text) : readJsonOrText(text);
    return entered === undefined && isRequired && allowsNull(schema) ? null : entered;
  }
  function show(): string {
    if (typed !== undefined && identify(read(typed)) === identify(value)) return typed;
    if (value === undefined || value === null) return '';
    return typeof value === 'string' && kind !== 'json' ? value : formatJson(value);
  }
  const text = show();
  const { note, error } = useAdvice(props);
  const field = {
    label: <Label {...props} />,
    note,
    error,
    value: text,
    onValue(entered: string): void {
      setTyped(entered);
      onValue(read(entered));
    },
  };
  if (kind === 'json') {
    const isPlain = typeof value === 'string' && !text.startsWith('"');
    return (
      <TextArea
        {...field}
        mono
        rows={3}
        spellcheck={false}
        note={isPlain ? 'This is not JSON, so it counts as text.' : (note ?? 'Takes JSON.')}
      />
    );
  }
  if (kind === 'text' && (LONG_TEXT.test(path) || text.includes('\n')))
    return <TextArea {...field} rows={3} dir="auto" />;
  return (
    <TextField
      {...field}
      dir="auto"
      autocomplete="off"
      spellcheck={false}
      placeholder={placeholders[schema.format ?? '']}
    />
  );
}
