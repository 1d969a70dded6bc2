import { Plus, X } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { JsonSchema } from '../../../sdk/contracts/json-schema.ts';
import type { Json } from '../../../sdk/contracts/json.ts';
import { toPointer, valueAt } from '../../../sdk/contracts/pointer.ts';
import { createTestInput, validateTestInput } from '../../../sdk/contracts/test-input.ts';
import { Button } from '../../ui/button.tsx';
import { SelectField } from '../../ui/form.tsx';
import { formatCount } from '../../ui/format.ts';
import { Guidance, isWithin, useAdvice, type FieldProps } from './field-state.ts';
import { kindOf, toLabel, variantsOf } from './field-values.ts';
import { ChoiceField, Label, TypedField } from './simple-fields.tsx';

/** More optional fields than this wait behind a button. */
const FEW_OPTIONAL = 4;

type Fields = Record<string, Json>;

const isFields = (value: Json | undefined): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const startOf = (schema: JsonSchema): Json | undefined => createTestInput({ inputSchema: schema });

function Group({ children, action, ...props }: FieldProps & { action?: ComponentChildren }): VNode {
  const { note, error } = useAdvice(props);
  return (
    <fieldset class="group">
      <legend>
        <Label {...props} />
      </legend>
      {(error ?? note) && <p class={error ? 'field-error' : 'field-note'}>{error ?? note}</p>}
      <div class="stack nested">
        {children}
        {action && <div>{action}</div>}
      </div>
    </fieldset>
  );
}

function Properties({ schema, path, value, onValue }: FieldProps): VNode {
  const { issues, userInputs } = useContext(Guidance);
  const fields = isFields(value) ? value : {};
  const [isExpanded, setExpanded] = useState(false);
  const [touched] = useState(new Set<string>());
  const all = Object.entries(schema.properties ?? {}).map(([name, property]) => {
    const step = toPointer([name]);
    const isRequired =
      !!schema.required?.includes(name) || userInputs.some((asked) => isWithin(asked.path, path + step));
    const current = valueAt(fields, step) as Json | undefined;
    // A field that has been shown stays when it is emptied.
    if (isRequired || current !== undefined || issues.some((issue) => isWithin(issue.path, path + step)))
      touched.add(name);
    return { name, schema: property, path: path + step, label: toLabel(name), isRequired, value: current };
  });
  const others = all.filter(({ name }) => !touched.has(name));
  const isFolded = !isExpanded && others.length > FEW_OPTIONAL;
  const shown = all
    .filter(({ name }) => !isFolded || touched.has(name))
    .sort((one, other) => +other.isRequired - +one.isRequired);

  function set(name: string, entered: Json | undefined): void {
    onValue(
      Object.fromEntries(
        Object.entries({ ...fields, [name]: entered }).filter(([, item]) => item !== undefined),
      ) as Fields,
    );
  }
  return (
    <>
      {shown.map(({ name, ...field }) => (
        <SchemaField
          key={name}
          {...field}
          label={field.schema.title ?? field.label}
          onValue={(entered) => set(name, entered)}
        />
      ))}
      {isFolded && (
        <div>
          <Button size="small" onClick={() => setExpanded(true)}>
            Show {formatCount(others.length, 'optional field')}
          </Button>
        </div>
      )}
    </>
  );
}

function RootFields(props: FieldProps): VNode {
  const { error } = useAdvice(props);
  const isEmpty = Object.keys(props.schema.properties ?? {}).length === 0;
  return (
    <>
      {isEmpty ? <p class="muted">This tool needs no input.</p> : <Properties {...props} />}
      {error && <p class="field-error">{error}</p>}
    </>
  );
}

function ObjectField(props: FieldProps): VNode {
  const { schema, label, isRequired, value, onValue } = props;
  if (isRequired)
    return (
      <Group {...props}>
        <Properties {...props} />
      </Group>
    );
  if (!isFields(value))
    return (
      <Group
        {...props}
        action={
          <Button
            size="small"
            icon={Plus}
            label={`Add ${label}`}
            onClick={() => onValue(startOf(schema) ?? {})}
          >
            Add
          </Button>
        }
      />
    );
  return (
    <Group
      {...props}
      action={
        <Button size="small" icon={X} label={`Remove ${label}`} onClick={() => onValue(undefined)}>
          Remove
        </Button>
      }
    >
      <Properties {...props} />
    </Group>
  );
}

function ListField(props: FieldProps): VNode {
  const { schema, path, label, isRequired, value, onValue } = props;
  const items = Array.isArray(value) ? value : [];
  const itemSchema = schema.items ?? {};
  // A list has no gaps, so an item that is not filled in yet holds a place.
  const blank = kindOf(itemSchema) === 'text' ? '' : null;
  const remove = (index: number): void =>
    onValue(items.length === 1 && !isRequired ? undefined : items.toSpliced(index, 1));
  const add = (
    <Button
      size="small"
      icon={Plus}
      label={`Add to ${label}`}
      disabled={items.length >= (schema.maxItems ?? Infinity)}
      onClick={() => onValue([...items, startOf(itemSchema) ?? blank])}
    >
      Add
    </Button>
  );
  return (
    <Group {...props} action={add}>
      {items.map((item, index) => (
        <div key={index} class="item">
          <SchemaField
            isRequired
            schema={itemSchema}
            path={`${path}/${index}`}
            label={`Item ${index + 1}`}
            value={item}
            onValue={(entered) => onValue(items.with(index, entered ?? blank))}
          />
          <Button
            variant="quiet"
            size="small"
            icon={X}
            label={`Remove item ${index + 1} of ${label}`}
            onClick={() => remove(index)}
          />
        </div>
      ))}
    </Group>
  );
}

function VariantField(props: FieldProps): VNode {
  const { schema, label, isRequired, value, onValue } = props;
  const variants = variantsOf(schema);
  const [index, setIndex] = useState(() =>
    Math.max(
      0,
      variants.findIndex(
        (inputSchema) => value !== undefined && validateTestInput({ inputSchema }, value).valid,
      ),
    ),
  );
  const field = (
    <SchemaField key={index} {...props} schema={{ description: schema.description, ...variants[index] }} />
  );
  if (variants.length === 1) return field;
  const names = variants.map((variant) => variant.title ?? toLabel(kindOf(variant)));
  const areDistinct = new Set(names).size === names.length;
  const options = Object.fromEntries(
    names.map((name, at) => [at, areDistinct ? name : `${at + 1}. ${name}`]),
  );
  function choose(chosen: string): void {
    setIndex(Number(chosen));
    onValue(isRequired ? startOf(variants[Number(chosen)]!) : undefined);
  }
  return (
    <div class="stack tight">
      <SelectField<string>
        label={`Kind of ${label}`}
        options={options}
        value={String(index)}
        onValue={choose}
      />
      {field}
    </div>
  );
}

/** The control, or the group of them, for one value. */
export function SchemaField(props: FieldProps): VNode {
  switch (kindOf(props.schema)) {
    case 'choice':
      return <ChoiceField {...props} />;
    case 'variants':
      return <VariantField {...props} />;
    case 'object':
      return props.path === '' ? <RootFields {...props} /> : <ObjectField {...props} />;
    case 'list':
      return <ListField {...props} />;
    default:
      return <TypedField {...props} />;
  }
}
