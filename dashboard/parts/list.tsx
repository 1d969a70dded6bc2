import { ChevronLeft, ChevronRight, RefreshCw, Search, SearchX } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { OperationName, Output, Request } from '../../sdk/contracts/operations.ts';
import type { Query } from '../../widget/ui/async.ts';
import { Button } from '../../widget/ui/button.tsx';
import { Table, type TableProps } from '../../widget/ui/data.tsx';
import { Field, Select } from '../../widget/ui/form.tsx';
import { Empty, Loaded } from '../../widget/ui/states.tsx';
import { Card } from '../../widget/ui/surfaces.tsx';
import { useOperation } from '../api.ts';
import { useFilters } from './links.tsx';

const PAGE_SIZE = 25;
const TYPING_PAUSE_MS = 250;

interface Paged<Row> {
  items: Row[];
  nextCursor: string | null;
}

/** The page of an operation's list that the address names. */
export function usePage<Name extends OperationName>(name: Name, input: Request<Name>): Query<Output<Name>> {
  const [{ cursor }] = useFilters();
  return useOperation(name, { ...input, cursor, limit: PAGE_SIZE });
}

function Pager({ next }: { next: string | null }): VNode | null {
  const [{ cursor }, setFilters] = useFilters();
  // Each page's cursor, with that of the page before. A link to a later page goes back to the first.
  const before = useRef(new Map<string | undefined, string | undefined>()).current;
  if (!cursor && !next) return null;
  function forward(): void {
    before.set(next!, cursor);
    setFilters({ cursor: next! });
  }
  return (
    <div class="row end">
      <Button
        icon={ChevronLeft}
        disabled={!cursor}
        onClick={() => setFilters({ cursor: before.get(cursor) })}
      >
        Previous
      </Button>
      <Button disabled={!next} onClick={forward}>
        Next <ChevronRight />
      </Button>
    </div>
  );
}

export interface ListProps<Row> extends Omit<TableProps<Row>, 'rows'> {
  query: Query<Paged<Row>>;
  filters?: ComponentChildren;
  action?: ComponentChildren;
  /** Shown when there is nothing, and no filter is the reason. */
  empty: VNode;
}

export function List<Row>({ query, filters, action, empty, ...table }: ListProps<Row>): VNode {
  const [{ q, tenant, status }, setFilters] = useFilters();
  const clear = (
    <Button onClick={() => setFilters({ q: '', tenant: '', status: '' })}>Clear the filters</Button>
  );
  const nothing =
    q || tenant || status ? <Empty icon={SearchX} title="Nothing matches" action={clear} /> : empty;
  return (
    <div class="stack" aria-busy={query.loading}>
      {(filters || action) && (
        <div class="row filters">
          {filters}
          <span class="grow" />
          <Button
            variant="quiet"
            icon={RefreshCw}
            label="Refresh"
            busy={query.loading}
            onClick={query.reload}
          />
          {action}
        </div>
      )}
      <Card flush>
        <Loaded query={query}>
          {({ items }) => (items.length > 0 ? <Table rows={items} {...table} /> : nothing)}
        </Loaded>
      </Card>
      <Pager next={query.data?.nextCursor ?? null} />
    </div>
  );
}

/** For a list that comes whole: the rows whose text holds the search, as one page. */
export function useSearched<Row>(query: Query<Row[]>, textOf: (row: Row) => string): Query<Paged<Row>> {
  const [{ q = '' }] = useFilters();
  const items = query.data?.filter((row) => textOf(row).toLowerCase().includes(q.toLowerCase()));
  return { ...query, data: items && { items, nextCursor: null } };
}

/** Text that reaches a filter once the typing pauses. */
function useTyped(filter: string): [string, (text: string) => void] {
  const [filters, setFilters] = useFilters();
  const applied = filters[filter] ?? '';
  const [text, setText] = useState(applied);
  useEffect(() => setText((typed) => (typed.trim() === applied ? typed : applied)), [applied]);
  useEffect(() => {
    if (text.trim() === applied) return undefined;
    const timer = setTimeout(() => setFilters({ [filter]: text.trim() }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text, filters]);
  return [text, setText];
}

export function SearchFilter({ label }: { label: string }): VNode {
  const [text, setText] = useTyped('q');
  return (
    <div class="search">
      <Search />
      <input
        class="input"
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </div>
  );
}

export function StatusFilter({ options }: { options: Record<string, string> }): VNode {
  const [{ status = '' }, setFilters] = useFilters();
  return (
    <Select
      aria-label="Show"
      options={options}
      value={status}
      onValue={(value) => setFilters({ status: value })}
    />
  );
}

interface TenantInputProps {
  value: string;
  onValue(value: string): void;
  placeholder?: string;
  required?: boolean;
  'aria-label'?: string;
}

/** There may be thousands of tenants, so it suggests the few that match. */
function TenantInput({ onValue, ...input }: TenantInputProps): VNode {
  const listId = useId();
  const { data } = useOperation('tenants/list', { search: input.value.trim() || undefined, limit: 10 });
  return (
    <>
      <input
        class="input"
        list={listId}
        autocomplete="off"
        maxLength={200}
        onInput={(event) => onValue(event.currentTarget.value)}
        {...input}
      />
      <datalist id={listId}>
        {data?.items.map(({ tenantId, name }) => (
          <option key={tenantId} value={tenantId}>
            {name}
          </option>
        ))}
      </datalist>
    </>
  );
}

export function TenantFilter(): VNode {
  const [text, setText] = useTyped('tenant');
  return <TenantInput aria-label="Tenant" placeholder="All tenants" value={text} onValue={setText} />;
}

/** A form's `tenantId`. */
export function TenantField({
  note,
  optional,
  initial = '',
}: {
  note?: string;
  optional?: boolean;
  initial?: string;
}): VNode {
  const [value, setValue] = useState(initial);
  return (
    <Field label="Tenant" name="tenantId" note={note}>
      {(control) => <TenantInput {...control} required={!optional} value={value} onValue={setValue} />}
    </Field>
  );
}
