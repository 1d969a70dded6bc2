import { createContext, type ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import type { Issue } from '../../../sdk/contracts/error.ts';
import type { JsonSchema } from '../../../sdk/contracts/json-schema.ts';
import type { Json } from '../../../sdk/contracts/json.ts';
import { explainIssue, kindOf } from './field-values.ts';

export interface FieldProps {
  schema: JsonSchema;
  /** A JSON pointer into the input. */
  path: string;
  label: string;
  isRequired: boolean;
  value: Json | undefined;
  onValue(value: Json | undefined): void;
  /** Shown under the label of a group. */
  children?: ComponentChildren;
}

export const Guidance = createContext<{
  issues: Issue[];
  userInputs: { path: string; instructions: string }[];
}>(undefined!);

export const isWithin = (path: string, parent: string): boolean => `${path}/`.startsWith(`${parent}/`);

/** What to say under a field. */
export function useAdvice({ schema, path }: Pick<FieldProps, 'schema' | 'path'>): {
  note?: string;
  error?: string;
} {
  const { issues, userInputs } = useContext(Guidance);
  const note = userInputs.find((asked) => asked.path === path)?.instructions ?? schema.description;
  const own = issues.find((issue) => issue.path === path);
  if (own) return { note, error: explainIssue(own, schema) };
  // A fault in something that has no field of its own shows at the nearest one.
  const isLeaf = kindOf(schema) === 'json';
  const inner = issues.find((issue) =>
    isLeaf
      ? isWithin(issue.path, path)
      : issue.code === 'additionalProperties' && issue.path.replace(/\/[^/]*$/, '') === path,
  );
  return {
    note,
    error: inner && `${inner.path.slice(path.length + 1)} ${inner.message}. Change it in JSON.`,
  };
}
