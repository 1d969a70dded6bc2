import {
  createContext,
  type ComponentChildren,
  type LooseInputHTMLAttributes,
  type TextareaHTMLAttributes,
  type VNode,
} from 'preact';
import { useContext, useId } from 'preact/hooks';
import type { Issue, TenonError } from '../../sdk/contracts/error.ts';
import { useAction } from './async.ts';
import { Button, type ButtonProps } from './button.tsx';
import { ErrorNotice } from './states.tsx';

const FormState = createContext<{ busy: boolean; error?: Error; issues: Issue[] }>({
  busy: false,
  issues: [],
});

export interface FormProps {
  /** Gets the named controls' values. What it throws is shown, and an issue also at the field with its path as name. */
  onSubmit(values: Record<string, string>): unknown;
  children: ComponentChildren;
}

export function Form({ onSubmit, children }: FormProps): VNode {
  const { run, busy, error } = useAction(onSubmit);
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void run(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
      }}
    >
      <FormState value={{ busy, error, issues: (error as TenonError | undefined)?.issues ?? [] }}>
        {children}
      </FormState>
    </form>
  );
}

/** A form's last row: why it was refused, its button, and any buttons `beside` that. */
export function Submit({ beside, ...button }: ButtonProps & { beside?: ComponentChildren }): VNode {
  const { busy, error } = useContext(FormState);
  return (
    <>
      <ErrorNotice error={error} />
      <div class="row end">
        {beside}
        <Button type="submit" variant="primary" busy={busy} {...button} />
      </div>
    </>
  );
}

interface Labelled {
  label: ComponentChildren;
  name?: string;
  note?: ComponentChildren;
  error?: string;
}

interface ControlAttributes {
  id: string;
  name?: string;
  'aria-invalid': boolean;
  'aria-describedby': string;
}

/** Ties a label, a note and an error to any control. */
export function Field({
  label,
  name,
  note,
  error,
  children,
}: Labelled & { children(control: ControlAttributes): ComponentChildren }): VNode {
  const id = useId();
  const { issues } = useContext(FormState);
  const fault = error ?? issues.find(({ path }) => path === name)?.message;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, name, 'aria-invalid': !!fault, 'aria-describedby': `${id}-note` })}
      <div id={`${id}-note`} class={fault ? 'field-error' : 'field-note'} hidden={!fault && !note}>
        {fault ?? note}
      </div>
    </div>
  );
}

type TextProps<Attributes> = Labelled &
  Omit<Attributes, keyof Labelled | 'role'> & { mono?: boolean; onValue?(value: string): void };

export function TextField({
  label,
  name,
  note,
  error,
  mono,
  onValue,
  ...input
}: TextProps<LooseInputHTMLAttributes>): VNode {
  return (
    <Field {...{ label, name, note, error }}>
      {(control) => (
        <input
          class={mono ? 'input mono' : 'input'}
          onInput={(event) => onValue?.(event.currentTarget.value)}
          {...(input as object)}
          {...control}
        />
      )}
    </Field>
  );
}

export function TextArea({
  label,
  name,
  note,
  error,
  mono,
  onValue,
  ...input
}: TextProps<TextareaHTMLAttributes>): VNode {
  return (
    <Field {...{ label, name, note, error }}>
      {(control) => (
        <textarea
          class={mono ? 'input mono' : 'input'}
          rows={4}
          onInput={(event) => onValue?.(event.currentTarget.value)}
          {...input}
          {...control}
        />
      )}
    </Field>
  );
}

export interface ChoiceProps<Value extends string> {
  /** Each value with its label, in order. */
  options: Record<NoInfer<Value>, string>;
  value: Value;
  onValue(value: NoInfer<Value>): void;
  disabled?: boolean;
}

/** A bare choice, for toolbars and table cells. It needs an `aria-label`. */
export function Select<Value extends string>({
  options,
  onValue,
  ...select
}: ChoiceProps<Value> & (ControlAttributes | { 'aria-label': string })): VNode {
  return (
    <select class="input" onChange={(event) => onValue(event.currentTarget.value as Value)} {...select}>
      {Object.entries<string>(options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function SelectField<Value extends string>({
  label,
  name,
  note,
  error,
  ...choice
}: Labelled & ChoiceProps<Value>): VNode {
  return <Field {...{ label, name, note, error }}>{(control) => <Select {...choice} {...control} />}</Field>;
}

export interface CheckboxProps extends Omit<Labelled, 'error'> {
  checked?: boolean;
  defaultChecked?: boolean;
  required?: boolean;
  disabled?: boolean;
  onValue?(checked: boolean): void;
}

export function Checkbox({ label, note, onValue, ...input }: CheckboxProps): VNode {
  return (
    <label class="checkbox">
      <input type="checkbox" onChange={(event) => onValue?.(event.currentTarget.checked)} {...input} />
      <span>
        {label}
        {note && <span class="field-note">{note}</span>}
      </span>
    </label>
  );
}
