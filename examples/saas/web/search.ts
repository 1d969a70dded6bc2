import { useEffect, useState } from 'preact/hooks';
import type { Filters } from '../model.ts';

interface SearchState {
  filters: Filters;
  /** New with every change of filters, so that a slow answer of the agent cannot overwrite the user's own. */
  revision: string;
  /** Raised to read the list again with the same filters. */
  reloads: number;
}

function readAddress(): Filters {
  const query = new URLSearchParams(location.search);
  const status = query.get('status') as Filters['status'];
  return { customer: query.get('customer'), status, minimum: Number(query.get('minimum')) || null };
}

export function toQuery(filters: Filters): string {
  const given = Object.entries(filters).filter(([, value]) => value !== null);
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}

const changes = new EventTarget();

/** The invoice list's store, which the user and the agent both change. */
export const search = {
  state: { filters: readAddress(), revision: crypto.randomUUID(), reloads: 0 } as SearchState,
  visibleNumbers: [] as string[],
  replaceFilters(filters: Filters): void {
    search.state = { ...search.state, filters, revision: crypto.randomUUID() };
    history.replaceState(null, '', `/?${toQuery(filters)}`);
    changes.dispatchEvent(new Event('change'));
  },
  reload(): void {
    search.state = { ...search.state, reloads: search.state.reloads + 1 };
    changes.dispatchEvent(new Event('change'));
  },
};

export function useSearch(): SearchState {
  const [state, setState] = useState(search.state);
  useEffect(() => {
    const update = (): void => setState(search.state);
    changes.addEventListener('change', update);
    return () => changes.removeEventListener('change', update);
  }, []);
  return state;
}
