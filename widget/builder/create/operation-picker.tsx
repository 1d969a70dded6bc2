import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Inspection } from '../../../sdk/contracts/operations/openapi.ts';
import { Button } from '../../ui/button.tsx';
import { Select } from '../../ui/form.tsx';
import { formatCount, formatNumber } from '../../ui/format.ts';
import { Badge } from '../../ui/surfaces.tsx';
import { EffectBadge } from '../parts/badges.tsx';
import { matches, Search } from '../parts/search.tsx';
import { ShowMore } from '../parts/show-more.tsx';

type Operation = Inspection['operations'][number];

interface PickerProps {
  operations: Operation[];
  picked: Set<string>;
  limit: number;
  onPicked(picked: Set<string>): void;
}

function OperationRow({
  operation,
  isPicked,
  onToggle,
}: {
  operation: Operation;
  isPicked: boolean;
  onToggle(): void;
}): VNode {
  const { id, summary, method, path, problem, deprecated, readOnly } = operation;
  return (
    <li>
      <label class="checkbox operation">
        <input type="checkbox" checked={isPicked} disabled={!!problem} onChange={onToggle} />
        <span class="grow">
          <span class="truncate">{summary || id}</span>
          <code class="muted truncate">
            {method.toUpperCase()} {path}
          </code>
          {problem && <span class="field-note">{problem}</span>}
        </span>
        {deprecated && <Badge>Deprecated</Badge>}
        {problem ? <Badge>Unavailable</Badge> : <EffectBadge readOnly={readOnly} />}
      </label>
    </li>
  );
}

export function OperationPicker({ operations, picked, limit, onPicked }: PickerProps): VNode {
  const [search, setSearch] = useState('');
  const [tag, setTag] = useState('');
  const [kind, setKind] = useState<'all' | 'read' | 'write' | 'picked'>('all');
  const tags = useMemo(
    () => [...new Set(operations.flatMap((operation) => operation.tags))].sort(),
    [operations],
  );
  const isOfKind = ({ id, readOnly }: Operation): boolean =>
    ({ all: true, read: readOnly, write: !readOnly, picked: picked.has(id) })[kind];
  const found = operations.filter(
    (operation) =>
      isOfKind(operation) &&
      (!tag || operation.tags.includes(tag)) &&
      matches(
        search,
        [operation.summary, operation.id, operation.method, operation.path, ...operation.tags].join(' '),
      ),
  );
  const usable = new Set(found.filter(({ problem }) => !problem).map(({ id }) => id));
  const excess = picked.size - limit;
  return (
    <div class="operations">
      <div class="operations-bar">
        <Search
          label={`Search ${formatCount(operations.length, 'operation')}`}
          value={search}
          onValue={setSearch}
        />
        {tags.length > 1 && (
          <Select
            aria-label="Group"
            value={tag}
            onValue={setTag}
            options={{ '': 'All groups', ...Object.fromEntries(tags.map((name) => [name, name])) }}
          />
        )}
        <Select
          aria-label="Kind"
          value={kind}
          onValue={setKind}
          options={{ all: 'All kinds', read: 'Reads', write: 'Makes changes', picked: 'Picked' }}
        />
      </div>
      <ul class="divided" aria-label="Operations">
        <ShowMore items={found} first={100}>
          {(operation) => (
            <OperationRow
              key={operation.id}
              operation={operation}
              isPicked={picked.has(operation.id)}
              onToggle={() => onPicked(picked.symmetricDifference(new Set([operation.id])))}
            />
          )}
        </ShowMore>
        {found.length === 0 && <li class="more muted">No operation matches.</li>}
      </ul>
      <div class="operations-bar">
        <p class={excess > 0 ? 'grow field-error' : 'grow muted small'} role="status">
          {formatNumber(picked.size)} picked
          {excess > 0
            ? `. The limit is ${limit}, so take out ${formatNumber(excess)}.`
            : operations.length > limit && `, of at most ${limit}`}
        </p>
        <Button
          variant="quiet"
          size="small"
          disabled={usable.isSubsetOf(picked)}
          onClick={() => onPicked(picked.union(usable))}
        >
          Pick all {formatNumber(usable.size)}
        </Button>
        <Button variant="quiet" size="small" disabled={picked.size === 0} onClick={() => onPicked(new Set())}>
          Clear
        </Button>
      </div>
    </div>
  );
}
